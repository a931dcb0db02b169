"""A PDF's text, under a heading for each page."""

import ctypes
import re
from collections.abc import Iterator

import pypdfium2
from pypdfium2 import raw

from threadcrew.documents.limits import Unreadable
from threadcrew.documents.media_types import PDF
from threadcrew.documents.pdf_superscripts import with_superscripts
from threadcrew.domain.files.conversions import Conversion

_NO_TEXT = "(This page has no text. It may be a scan or a picture.)"
_NO_COMMENTS = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_WIDGET)
_IMAGE = re.compile(rb"/Subtype\s*/Image\b")
"""Finds images in the raw file. This works because a stream's dictionary is never compressed or encrypted."""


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
    comments = "".join(_comments(page))
    if document.formenv and raw.FPDFPage_GetAnnotCount(page):
        page.flatten()  # makes the values of form fields part of the page
        page.close()
        page = document[index]
    text = with_superscripts(page.get_textpage())
    page.close()
    # U+FFFE stands for a hyphen at a line's end.
    return (text + comments).replace("\r\n", "\n").replace("\ufffe", "-").strip()


def _comments(page: pypdfium2.PdfPage) -> Iterator[str]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        if raw.FPDFAnnot_GetSubtype(annotation) not in _NO_COMMENTS and (text := _string(annotation, b"Contents")):
            yield f"\n\nComment by {_string(annotation, b'T') or 'someone'}: {text}"
        raw.FPDFPage_CloseAnnot(annotation)


def _string(annotation: raw.FPDF_ANNOTATION, key: bytes) -> str:
    buffer = ctypes.create_string_buffer(size := raw.FPDFAnnot_GetStringValue(annotation, key, None, 0))
    raw.FPDFAnnot_GetStringValue(annotation, key, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")
