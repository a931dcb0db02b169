"""PowerPoint's binary format as Markdown. anydoc would miss its slides' numbers and its superscripts."""

import re
from collections.abc import Iterator

from office_oxide import Document, OfficeOxideError

from threadcrew.documents import office, web_page
from threadcrew.documents.limits import Unreadable
from threadcrew.domain.files.conversions import Conversion

_NUMBER_AS_TITLE = re.compile(r"\A\s*<h2>Slide \d+</h2>")
_COMMENT = re.compile(rb"\x0f\x00\xe0\x2e.{4}(?:\x00\x00\xba\x0f.{4}(.{0,104}?))?\x10\x00\xba\x0f(.{4})", re.DOTALL)
"""A Comment10Container, up to its text: the author, and the text's size."""


def read(content: bytes, media_type: str) -> Conversion:
    try:
        document = Document.from_bytes(content, "ppt")
    except OfficeOxideError:
        office.markdown_of(content, "ppt")  # its errors tell a locked file from a damaged one
        raise
    if not document.plain_text().strip():
        raise Unreadable("no_text")
    comments = list(dict.fromkeys(_comments(content)))
    text = "\n\n".join([*_slides(document), *["# Comments"] * bool(comments), *comments])
    return Conversion(media_type, text, has_pictures='"type":"image"' in document.to_ir_json())


def _slides(document: Document) -> Iterator[str]:
    """Reads slides from the library's HTML, which alone has notes and superscripts. An `<hr />` divides them."""
    for number, slide in enumerate(re.sub("<(/?)aside", r"<\1blockquote", document.to_html()).split("<hr />"), 1):
        html = re.sub("<(/?)h1>", r"<\1h2>", _NUMBER_AS_TITLE.sub("", slide))
        yield f"# Slide {number}\n\n{web_page.markdown_of(html)}".strip()


def _comments(content: bytes) -> Iterator[str]:
    for found in _COMMENT.finditer(content):
        words = content[found.end() : found.end() + int.from_bytes(found[2][:2], "little")]
        author, text = (each.decode("utf-16-le", "replace") for each in (found[1] or b"", words))
        yield f"Comment by {author or 'someone'}: {text}"
