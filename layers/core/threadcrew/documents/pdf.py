"""A PDF's text, under a heading for each page."""

import re

import pypdfium2
from pypdfium2 import raw

from threadcrew.documents.limits import Unreadable
from threadcrew.documents.media_types import PDF
from threadcrew.documents.pdf_superscripts import with_superscripts
from threadcrew.domain.documents import Conversion

_NO_TEXT = "(This page has no text. It may be a scan or a picture.)"
_IMAGE = re.compile(rb"/Subtype\s*/Image\b")
"""A stream's dictionary is never packed or encrypted."""


def read(content: bytes) -> Conversion:
    try:
        document = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise Unreadable("locked" if is_locked else "damaged") from None
    with document:
        document.init_forms()
        texts = [_text_of(document, index) for index in range(len(document))]
    if not any(texts):
        return Conversion(PDF, pages=len(texts), problem="no_text")
    marked = (f"## Page {number}\n\n{text or _NO_TEXT}" for number, text in enumerate(texts, 1))
    return Conversion(PDF, "\n\n".join(marked), pages=len(texts), has_pictures=bool(_IMAGE.search(content)))


def _text_of(document: pypdfium2.PdfDocument, index: int) -> str:
    page = document[index]
    if document.formenv and raw.FPDFPage_GetAnnotCount(page):
        page.flatten()  # what was filled into a form is no part of the page until then
        page.close()
        page = document[index]
    text = with_superscripts(page.get_textpage())
    page.close()
    return text.replace("\r\n", "\n").replace("\ufffe", "-").strip()  # U+FFFE stands for a hyphen at a line's end
