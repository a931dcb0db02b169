"""Gives a file to the reader of its type. A reader and its libraries are imported only when they are needed."""

from functools import partial

from threadcrew.documents import limits, media_types
from threadcrew.documents.limits import Unreadable
from threadcrew.documents.members import Budget, Members
from threadcrew.domain.files.conversions import Conversion, PageSource


def read_as(media_type: str, content: bytes, name: str, origin: PageSource | None) -> Conversion:
    """Converts in this process, with no limit of time or memory. Use `sandbox.convert` for untrusted files."""
    return limits.cut(_guarded(media_type, content, name, origin, Budget(), 0), limits.MAX_TEXT_CHARS)


def _read_member(budget: Budget, depth: int, content: bytes, name: str) -> Conversion:
    media_type = media_types.detect(content)
    if media_type in media_types.IMAGES.values():
        return Conversion(media_type)
    if depth >= limits.MAX_DEPTH and media_type in (media_types.ZIP, media_types.MAIL):
        return Conversion(media_type, problem="too_large")
    return _guarded(media_type, content, name, None, budget, depth)


def _guarded(
    media_type: str, content: bytes, name: str, origin: PageSource | None, budget: Budget, depth: int
) -> Conversion:
    if len(content) > limits.MAX_SOURCE_BYTES:
        return Conversion(media_type, problem="too_large")
    try:
        return _read(media_type, content, name, origin, Members(partial(_read_member, budget, depth + 1), budget))
    except Unreadable as unreadable:
        return Conversion(media_type, problem=unreadable.problem)
    except MemoryError:
        return Conversion(media_type, problem="too_large")
    except (ImportError, PermissionError, KeyboardInterrupt, SystemExit):  # none is the file's fault
        raise
    except BaseException:  # each library has errors of its own, and a panic in Rust is no `Exception`
        return Conversion(media_type, problem="damaged")


def _read(media_type: str, content: bytes, name: str, origin: PageSource | None, members: Members) -> Conversion:
    if media_type == media_types.TEXT:
        from threadcrew.documents import text

        return text.read(content, origin.charset if origin else None)
    if media_type == media_types.HTML:
        from threadcrew.documents import web_page

        return web_page.read(content, origin)
    if media_type == media_types.PDF:
        from threadcrew.documents import pdf

        return pdf.read(content)
    if media_type == media_types.MAIL:
        from threadcrew.documents import mail

        return mail.read(content, members)
    if media_type == media_types.ZIP:
        from threadcrew.documents import archive

        return archive.read(content, name, members)
    if media_type in media_types.WORKBOOKS.values():
        from threadcrew.documents import workbook

        return workbook.read(content, media_type)
    if media_type in (*media_types.DOCUMENTS.values(), media_types.COMPOUND_FILE):
        return _read_document(media_type, content)
    if media_type in media_types.IMAGES.values():
        from threadcrew.documents import image

        return image.read(content, media_type)
    return Conversion(media_type, problem=None if media_type.startswith("audio/") else "type")


def _read_document(media_type: str, content: bytes) -> Conversion:
    if media_type == media_types.DOCUMENTS["doc"]:
        from threadcrew.documents import old_word

        return old_word.read(content, media_type)
    if media_type == media_types.DOCUMENTS["ppt"]:
        from threadcrew.documents import old_slides

        return old_slides.read(content, media_type)
    from threadcrew.documents import office

    return office.read(content, media_type)
