"""Plain text, which stays as it was written."""

import codecs
from collections import deque
from contextlib import suppress
from functools import partial
from typing import BinaryIO

import chardetng_py

from threadcrew.documents import limits
from threadcrew.documents.limits import MB, Unreadable
from threadcrew.documents.media_types import TEXT, UTF16_MARKS
from threadcrew.domain.files.conversions import Conversion

_WIDER = {"iso8859-1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}
"""The wider encodings that browsers use for these charset names."""
_PIECE_BYTES, _LONGEST_CHARACTER = 2**16, 4


def read(content: bytes, declared: str | None = None) -> Conversion:
    """`declared` is the charset that a web page or a part of an e-mail names for itself."""
    if codec := _codec(declared):
        return Conversion(TEXT, well_formed(content.decode(codec, "replace")).removeprefix("\ufeff"))
    with suppress(UnicodeDecodeError):
        return Conversion(TEXT, content.decode("utf-16" if content.startswith(UTF16_MARKS) else "utf-8-sig"))
    encoding = _codec(chardetng_py.detect(content)) or "cp1252"
    try:
        return Conversion(TEXT, content.decode(encoding), encoding=encoding)
    except UnicodeDecodeError:
        raise Unreadable("encoding") from None


def read_ends(file: BinaryIO, most: int) -> Conversion | None:
    """Reads UTF-8 and cuts it to `most` characters, without holding its middle. None if it is not UTF-8."""
    pieces, first, count = codecs.iterdecode(iter(partial(file.read, _PIECE_BYTES), b""), "utf-8"), list[str](), 0
    try:
        for piece in pieces:
            first.append(piece if first else piece.removeprefix("\ufeff"))
            if (count := count + len(first[-1])) > most:
                break
        last = deque(pieces, maxlen=_LONGEST_CHARACTER * limits.end_of(most) // _PIECE_BYTES + 3)
    except UnicodeDecodeError:
        return None
    return limits.cut(Conversion(TEXT, "".join([*first, *last])), most)


def is_utf8(content: bytes, declared: str | None) -> bool:
    """Whether `read` would only decode the content as UTF-8. This check makes no copy of a large file."""
    if _codec(declared) not in (None, "utf-8") or b"\0" in content or content.startswith(codecs.BOM_UTF8):
        return False
    with suppress(UnicodeDecodeError):
        pieces = (content[start : start + MB] for start in range(0, len(content), MB))
        return content.isascii() or all(codecs.iterdecode(pieces, "utf-8"))
    return False


def well_formed(text: str) -> str:
    """The text without lone surrogates, which can be neither stored nor sent."""
    return text.encode(errors="replace").decode()


def _codec(declared: str | None) -> str | None:
    """The codec for a declared charset. None if it is unknown, or ASCII, which programs declare by default."""
    with suppress(LookupError, ValueError):
        name = codecs.lookup(declared or "ascii").name
        if name in ("punycode", "idna"):  # these are for host names, and take quadratic time
            raise Unreadable("damaged")
        return None if name == "ascii" else _WIDER.get(name, name)
    return None
