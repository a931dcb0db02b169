"""Word's and PowerPoint's binary formats as Markdown. anydoc would miss their superscripts, text boxes and changes."""

import re

from office_oxide import Document, OfficeOxideError

from threadcrew.documents import office
from threadcrew.documents.limits import Unreadable
from threadcrew.documents.media_types import DOCUMENTS
from threadcrew.documents.superscripts import raised, raised_in_html
from threadcrew.domain.documents import Conversion

_SUPERSCRIPT = re.compile(r"(?<!\\)<sup>([^<>]+)</sup>")
_NUMBER_AS_TITLE = re.compile(r"\A\s*<h2>Slide \d+</h2>")


def read(content: bytes, media_type: str) -> Conversion:
    is_slides = media_type == DOCUMENTS["ppt"]
    try:
        document = Document.from_bytes(content, "ppt" if is_slides else "doc")
    except OfficeOxideError:
        office.markdown_of(content, "ppt" if is_slides else "doc")  # its errors tell a locked file from a damaged one
        raise
    if not document.plain_text().strip():
        raise Unreadable("no_text")
    text = _slides(document) if is_slides else _SUPERSCRIPT.sub(lambda run: raised(run[1]), document.to_markdown())
    return Conversion(media_type, text.strip(), has_pictures='"type":"image"' in document.to_ir_json())


def _slides(document: Document) -> str:
    """Only the library's HTML has the notes and the superscripts. It puts a rule between two slides."""
    from threadcrew.documents import web_page

    html = re.sub("<(/?)aside", r"<\1blockquote", raised_in_html(document.to_html(), ""))
    slides = (re.sub("<(/?)h1>", r"<\1h2>", _NUMBER_AS_TITLE.sub("", each)) for each in html.split("<hr />"))
    return "\n\n".join(f"# Slide {number}\n\n{web_page.markdown_of(each)}" for number, each in enumerate(slides, 1))
