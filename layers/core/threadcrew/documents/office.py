"""Word, PowerPoint, OpenDocument, RTF and EPUB as Markdown."""

import re
import struct
from itertools import count
from typing import cast

import anydoc

from threadcrew.documents import office_parts, packages
from threadcrew.documents.limits import Unreadable
from threadcrew.documents.media_types import COMPOUND_FILE, DOCUMENTS
from threadcrew.documents.superscripts import SUPERSCRIPTS, raised
from threadcrew.domain.documents import Conversion, Problem

_FORMATS = {media_type: cast(anydoc.Format, name) for name, media_type in DOCUMENTS.items()}
_SLIDE = re.compile(rf"^.*{office_parts.SLIDE_MARK}.*$", re.MULTILINE)
_DOC_DELETION = re.compile(rb"\x00\x08[\x01\x81].{0,200}?\x63\x48..\x64\x68", re.DOTALL)
"""Deleted text has sprmCFRMarkDel, an author and a date. anydoc would read it as if it still stood."""
_RTF_RUN = re.compile(rb"\\.|\{(?:[^{}\\]|\\.)*+\}", re.DOTALL)
"""An escape, or a group with no other in it."""
_RTF_SUPERSCRIPT = re.compile(rb"(\\super(?![a-z])(?:\s*\\[a-z]+-?\d*){0,50}+\s*)([^\\}]+)")


def read(content: bytes, media_type: str) -> Conversion:
    if media_type == COMPOUND_FILE:
        raise Unreadable(_problem_of_unknown(content))
    kind, margins = _FORMATS[media_type], list[str]()
    if kind == "doc" and _DOC_DELETION.search(content):
        raise Unreadable("tracked")
    if kind == "rtf":
        content = _RTF_RUN.sub(_rtf_run, content)
    if package := packages.opened(content):
        content, margins = office_parts.annotated(package), office_parts.headers_and_footers(package)
    text = markdown_of(content, kind).strip()
    if not (text.replace("#", "").replace(office_parts.SLIDE_MARK, "").strip() or margins):
        raise Unreadable("no_text")
    numbers = count(1)
    text = _SLIDE.sub(lambda _: f"# Slide {next(numbers)}", text)
    return Conversion(media_type, "\n\n".join([text, "## Headers and footers", *margins]) if margins else text)


def markdown_of(content: bytes, kind: anydoc.Format) -> str:
    try:
        return anydoc.to_markdown_bytes(content, kind, ocr="reject")  # its other choice uploads the file
    except anydoc.EncryptedError:
        raise Unreadable("locked") from None
    except anydoc.ResourceLimitError:
        raise Unreadable("too_large") from None
    except anydoc.UnsupportedError:
        raise Unreadable("type") from None


def _rtf_run(run: re.Match[bytes]) -> bytes:
    def escaped(text: str) -> bytes:
        return b"".join(
            each.encode("latin-1") if each not in SUPERSCRIPTS else rb"{\uc0\u%d}" % ord(each) for each in text
        )

    if re.search(rb"(?<!\\)\\deleted(?![a-z0])", run[0]):
        return b""
    return _RTF_SUPERSCRIPT.sub(lambda found: found[1] + escaped(raised(found[2].decode("latin-1"))), run[0])


def _problem_of_unknown(compound_file: bytes) -> Problem:
    """One that is cut short has lost its directory, whose sector the header names."""
    if "EncryptedPackage".encode("utf-16-le") in compound_file:
        return "locked"
    size_shift, directory = struct.unpack_from("<30xH16xI", compound_file)
    return "type" if (directory + 2) << size_shift <= len(compound_file) else "damaged"
