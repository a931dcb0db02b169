"""A zip as a list of its members, followed by their texts. Nothing is unpacked to a disk."""

import io
from contextlib import suppress
from functools import partial
from zipfile import ZipFile, ZipInfo

from threadcrew.documents import text
from threadcrew.documents.limits import Unreadable
from threadcrew.documents.media_types import ZIP
from threadcrew.documents.members import Member, Members
from threadcrew.domain.files.conversions import Conversion

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_MACOS_METADATA = "__MACOSX/"


def read(content: bytes, name: str, members: Members) -> Conversion:
    with ZipFile(io.BytesIO(content)) as archive:
        files = [each for each in archive.infolist() if not (each.is_dir() or _MACOS_METADATA in each.filename)]
        if files and all(each.flag_bits & _ENCRYPTED for each in files):
            raise Unreadable("locked")
        listed = [
            Member(path, each.file_size, partial(_unpacked, archive, each))
            for path, each in zip(_paths(files), files, strict=True)
        ]
        return members.after(ZIP, f"# Files in {name}", listed)


def _paths(files: list[ZipInfo]) -> list[str]:
    """Decodes the members' names. Windows and macOS do not declare their encoding, so it is guessed from all names."""
    paths = {each: each.filename for each in files}
    unmarked = [each for each in files if not (each.flag_bits & _UTF8_NAME or each.filename.isascii())]
    with suppress(Unreadable, ValueError):
        decoded = text.read("\n".join(each.filename for each in unmarked).encode("cp437")).text or ""
        paths |= dict(zip(unmarked, decoded.split("\n"), strict=True))
    return list(paths.values())


def _unpacked(archive: ZipFile, member: ZipInfo) -> bytes:
    if member.flag_bits & _ENCRYPTED:
        raise Unreadable("locked")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)  # an unlimited read would unpack everything first
    except NotImplementedError:
        raise Unreadable("type") from None
    except MemoryError:
        raise Unreadable("too_large") from None
    except Exception:  # each compression method has errors of its own
        raise Unreadable("damaged") from None
