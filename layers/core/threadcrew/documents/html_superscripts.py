"""Superscripts in HTML. Office programs write a `span` with a style in place of `sup`."""

import re

from bs4 import BeautifulSoup, Tag

from threadcrew.documents.superscripts import raised

_CLASS_RULE = re.compile(r"(?:^|[},])\s*+(?:span)?\.([\w-]++)\s*+(?=\{([^{}]*+)\})")


def raise_in(soup: BeautifulSoup, css: str = "") -> bool:
    """Rewrites superscripts as plain text, except footnote links. Returns whether there were any."""
    sheets = "}".join([css, *(style.string or "" for style in soup.find_all("style"))])
    classes = {name for name, rules in _CLASS_RULE.findall(sheets) if _raises(rules)}

    def is_raised(tag: Tag) -> bool:
        has_raising_class = bool(classes & {*tag.get_attribute_list("class")})
        return tag.name == "sup" or _raises(str(tag.get("style", ""))) or has_raising_class

    found = [tag for tag in soup.find_all(("sup", "span")) if is_raised(tag) and not tag.a]
    for tag in found:
        if (text := raised(tag.get_text())) != tag.get_text():
            tag.string = text
    return bool(found)


def _raises(rules: str) -> bool:
    is_small = re.search(r"font-size:\s*0?\.[3-7]\d*em", rules)
    is_small_and_high = is_small and re.search(r"(?<![\w-])top:\s*-0?\.[3-9]", rules)
    return bool(is_small_and_high or re.search(r"vertical-align:\s*super", rules))
