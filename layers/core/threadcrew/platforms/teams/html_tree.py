"""Parses the HTML of a Teams message into a tree of bounded depth."""

from collections.abc import Iterator
from html.parser import HTMLParser
from typing import NamedTuple

DEEPEST = 40
"""The text of deeper elements counts as that of their ancestor at this depth."""
MOST_ELEMENTS = 20_000
"""Elements beyond this number are left out of the tree, and their text is kept."""

_VOID = frozenset(("br", "hr", "img", "col", "wbr", "input", "meta", "link", "source", "area", "embed"))


class Element(NamedTuple):
    tag: str
    attributes: dict[str, str]
    children: list["Element | str"]

    def get(self, *names: str) -> str:
        """The first of these attributes that has a value, or else ""."""
        return next(filter(None, map(self.attributes.get, names)), "")

    @property
    def kind(self) -> str:
        """What Teams marks the element as, such as "Mention" for `http://schema.skype.com/Mention`."""
        return self.get("itemtype").partition("://schema.skype.com/")[2].partition("/")[0]

    @property
    def text(self) -> str:
        """Its text without markup, with its own line breaks and spaces."""
        if self.tag == "br":
            return "\n"
        return "".join(each if isinstance(each, str) else each.text for each in self.children).replace("\xa0", " ")

    def inside(self, *tags: str) -> Iterator["Element"]:
        """The outermost elements in it that have one of these tags."""
        for child in self.children:
            if isinstance(child, Element):
                yield from [child] if child.tag in tags else child.inside(*tags)


def parse(html: str) -> Element:
    builder = _Builder()
    builder.feed(html.replace("<![", "&lt;!["))  # the parser raises on a marked section that it does not know
    builder.close()
    return builder.open[0]


class _Builder(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.open = [Element("", {}, [])]
        self._count = 0
        self._left_out = 0
        """How many of the open elements are not in the tree. Their end tags must not close one that is."""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._count += 1
        if len(self.open) > DEEPEST or self._count > MOST_ELEMENTS:
            self._left_out += tag not in _VOID
            self.handle_data(" ")
            return
        element = Element(tag, {name: value or "" for name, value in attrs}, [])
        self.open[-1].children.append(element)
        if tag not in _VOID:
            self.open.append(element)

    def handle_endtag(self, tag: str) -> None:
        if self._left_out:
            self._left_out -= tag not in _VOID
        elif depth := next((at for at in range(len(self.open) - 1, 0, -1) if self.open[at].tag == tag), 0):
            del self.open[depth:]

    def handle_data(self, data: str) -> None:
        self.open[-1].children.append(data)
