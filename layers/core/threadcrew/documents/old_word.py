"""Word's binary format as Markdown.

anydoc gives the text with its numbering and footnotes. office_oxide, which gets those two wrong, adds what anydoc
leaves out: superscripts, text boxes, comments, headers and footers.
"""

import re
from collections.abc import Iterator
from typing import Any

from office_oxide import Document

from threadcrew.documents import office
from threadcrew.documents.limits import Unreadable
from threadcrew.documents.superscripts import raised
from threadcrew.domain.files.conversions import Conversion

Node = dict[str, Any]
Paragraph = list[tuple[str, bool]]
"""A paragraph's runs of text, each with whether it is a superscript."""

_DELETION = re.compile(rb"\x00\x08[\x01\x81].{0,200}?\x63\x48..\x64\x68", re.DOTALL)
"""Deleted text has sprmCFRMarkDel, an author and a date. anydoc would read it as if it still stood."""
_CHARACTER = re.compile(r"\]\([^()\s]*\)|\[\^\d+\]|<br>|([^\s*_~`|\\\[\]<>#])")
"""Group 1 captures a character of the text, and is empty for Markdown syntax."""


def read(content: bytes, media_type: str) -> Conversion:
    if _DELETION.search(content):
        raise Unreadable("tracked")
    markdown, document = office.markdown_of(content, "doc"), Document.from_bytes(content, "doc")
    sections = document.to_ir()["sections"]
    elements = [element for section in sections for element in section["elements"]]
    body = [paragraph for element in elements if not _label(element) for paragraph in _paragraphs(element)]
    asides = [f"{label}: {_words(element)}" for element in elements if (label := _label(element)) and _words(element)]
    margins = [_words(part) for section in sections for name, part in section.items() if _is_margin(name)]
    margins = list(dict.fromkeys(each for each in margins if each and not each.isdigit()))
    margins_section = ["## Headers and footers", *margins] if margins else []
    parts = [*_with_superscripts(markdown.strip(), body), *asides, *margins_section]
    if not any(parts):
        raise Unreadable("no_text")
    has_pictures = any(node.get("type") == "image" for node in _nodes(elements))
    return Conversion(media_type, "\n\n".join(filter(None, parts)), has_pictures=has_pictures)


def _label(element: Node) -> str:
    """The label of an element outside the main text, such as a comment. Other elements have none."""
    if element.get("marker") == "comment":
        return f"Comment by {element.get('author') or 'someone'}"
    return "Text box" if element["type"] == "text_box" else ""


def _is_margin(name: str) -> bool:
    return name.endswith(("header", "footer"))


def _nodes(value: object) -> Iterator[Node]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        yield from (node for each in value if isinstance(each, dict | list) for node in _nodes(each))


def _paragraphs(element: object) -> Iterator[Paragraph]:
    for node in (each for each in _nodes(element) if each.get("type") in ("paragraph", "heading")):
        yield [(run.get("text", " "), run.get("vertical_align") == "superscript") for run in node["content"]]


def _written(paragraph: Paragraph) -> str:
    return "".join(raised(text) if is_raised else text for text, is_raised in paragraph)


def _words(element: object) -> str:
    return " ".join(map(_written, _paragraphs(element))).strip()


def _with_superscripts(markdown: str, paragraphs: list[Paragraph]) -> list[str]:
    """Adds superscripts to the Markdown. A paragraph that has one and cannot be matched is appended instead."""
    if not any(is_raised for paragraph in paragraphs for _, is_raised in paragraph):
        return [markdown]
    places = [found.start() for found in _CHARACTER.finditer(markdown) if found[1]]
    characters, result, unfound, cursor = "".join(markdown[place] for place in places), list(markdown), [], 0
    for paragraph in paragraphs:
        runs = ["".join(_CHARACTER.findall(text)) for text, _ in paragraph]
        if (start := characters.find("".join(runs), cursor)) < 0 and (start := characters.find("".join(runs))) < 0:
            unfound += [_written(paragraph)] * any(is_raised for _, is_raised in paragraph)
            continue
        cursor = start
        for run, (_, is_raised) in zip(runs, paragraph, strict=True):
            if is_raised and run:
                for place in places[cursor : cursor + len(run)]:
                    result[place] = raised(run) if place == places[cursor] else ""
            cursor += len(run)
    return ["".join(result), *unfound]
