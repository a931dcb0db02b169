"""Word's and PowerPoint's XML formats, OpenDocument, RTF and EPUB as Markdown."""

import re
import struct
from itertools import count
from typing import cast

import anydoc

from threadcrew.documents import office_parts, packages, rtf
from threadcrew.documents.limits import Unreadable
from threadcrew.documents.media_types import COMPOUND_FILE, DOCUMENTS
from threadcrew.domain.files.conversions import Conversion, Problem

_FORMATS = {media_type: cast(anydoc.Format, name) for name, media_type in DOCUMENTS.items()}
_SLIDE = re.compile(rf"^.*{office_parts.SLIDE_MARK}.*$", re.MULTILINE)


def read(content: bytes, media_type: str) -> Conversion:
    if media_type == COMPOUND_FILE:
        raise Unreadable(_problem_of_unknown(content))
    kind, margins = _FORMATS[media_type], list[str]()
    has_pictures = kind == "rtf" and b"{\\pict" in content
    if kind == "rtf":
        content = rtf.as_shown(content)
    if package := packages.opened(content):
        has_pictures = packages.has_pictures(package)
        content, margins = office_parts.annotated(package), office_parts.headers_and_footers(package)
    text = markdown_of(content, kind).strip()
    if not (text.replace("#", "").replace(office_parts.SLIDE_MARK, "").strip() or margins):
        raise Unreadable("no_text")
    numbers = count(1)
    text = _SLIDE.sub(lambda _: f"# Slide {next(numbers)}", text)
    text = "\n\n".join([text, "## Headers and footers", *margins]) if margins else text
    return Conversion(media_type, text, has_pictures=has_pictures)


def markdown_of(content: bytes, kind: anydoc.Format) -> str:
    try:
        return anydoc.to_markdown_bytes(content, kind, ocr="reject")  # the other OCR mode uploads the file
    except anydoc.EncryptedError:
        raise Unreadable("locked") from None
    except anydoc.ResourceLimitError:
        raise Unreadable("too_large") from None
    except anydoc.UnsupportedError:
        raise Unreadable("type") from None


def _problem_of_unknown(compound_file: bytes) -> Problem:
    """Says why a compound file is unreadable. A truncated one lacks the directory sector that its header names."""
    if "EncryptedPackage".encode("utf-16-le") in compound_file:
        return "locked"
    size_shift, directory = struct.unpack_from("<30xH16xI", compound_file)
    return "type" if (directory + 2) << size_shift <= len(compound_file) else "damaged"
