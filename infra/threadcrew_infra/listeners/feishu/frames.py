"""The frames of Feishu's long connection, and the pieces in which a large event comes.

A frame is the protobuf message `pbbp2.Frame` of Feishu's SDK. Its two wire types need no protobuf library.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

LARGEST_EVENT = 4 * 2**20
MOST_PIECES = 1000
MOST_UNFINISHED = 16
"""How many events may wait for pieces at once. The oldest is then dropped, unacknowledged."""
CONTROL, DATA = 0, 1

_MOST_FIELDS = 100
_NUMBER, _BYTES = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}
_SEQUENCE, _LOG, _SERVICE, _METHOD, _HEADER, _PAYLOAD = 1, 2, 3, 4, 5, 8
_KEY, _VALUE = 1, 2

Field = tuple[int, int | bytes]


class Frame(NamedTuple):
    method: int
    headers: dict[str, str]
    payload: bytes
    echoed: tuple[Field, ...]
    """The frame's remaining fields, which its acknowledgement repeats."""

    @classmethod
    def ping(cls, service: int) -> "Frame":
        return cls(CONTROL, {"type": "ping"}, b"", ((_SEQUENCE, 0), (_LOG, 0), (_SERVICE, service)))

    @classmethod
    def decode(cls, content: bytes) -> "Frame":
        """Raises `ValueError`."""
        method, headers, payload, echoed = CONTROL, {}, b"", []
        for number, value in _fields(content):
            if number == _METHOD and isinstance(value, int):
                method = value
            elif number == _PAYLOAD and isinstance(value, bytes):
                payload = value
            elif number == _HEADER and isinstance(value, bytes):
                pair = {each: text.decode() for each, text in _fields(value) if isinstance(text, bytes)}
                headers[pair.get(_KEY, "")] = pair.get(_VALUE, "")
            elif number in (_METHOD, _PAYLOAD, _HEADER):
                raise ValueError("a field has the wrong type")
            else:
                echoed.append((number, value))
        return cls(method, headers, payload, tuple(echoed))

    def encode(self) -> bytes:
        pairs = (_encoded([(_KEY, key.encode()), (_VALUE, value.encode())]) for key, value in self.headers.items())
        fields: list[Field] = [*self.echoed, (_METHOD, self.method), *((_HEADER, pair) for pair in pairs)]
        return _encoded([*fields, (_PAYLOAD, self.payload)] if self.payload else fields)


class Pieces:
    def __init__(self) -> None:
        self._unfinished: dict[tuple[str, int], dict[int, bytes]] = {}

    def join(self, frame: Frame) -> bytes | None:
        """Return the whole event, or None while a piece is missing. Raises `ValueError`."""
        count, index = int(frame.headers.get("sum", 1)), int(frame.headers.get("seq", 0))
        if count <= 1:
            return frame.payload
        if not 0 <= index < count <= MOST_PIECES:
            raise ValueError("a piece has no place in its event")
        key = frame.headers.get("message_id", ""), count
        pieces = self._unfinished.pop(key, {}) | {index: frame.payload}
        if sum(map(len, pieces.values())) > LARGEST_EVENT:
            raise ValueError("an event is larger than 4 MB")
        if len(pieces) == count:
            return b"".join(pieces[each] for each in range(count))
        if len(self._unfinished) == MOST_UNFINISHED:
            del self._unfinished[next(iter(self._unfinished))]
        self._unfinished[key] = pieces
        return None


def _fields(content: bytes) -> Iterator[Field]:
    at = 0
    for _ in range(_MOST_FIELDS):
        if at == len(content):
            return
        tag, at = _read_number(content, at)
        if tag & 7 in _FIXED_SIZES:  # a frame has no such field yet, so it is skipped
            at += _FIXED_SIZES[tag & 7]
            continue
        value, at = _read_number(content, at)
        if tag & 7 == _NUMBER:
            yield tag >> 3, value
        elif tag & 7 == _BYTES and value <= len(content) - at:
            yield tag >> 3, content[at : (at := at + value)]
        else:
            raise ValueError("a field is cut or of no known type")
    raise ValueError("a frame has too many fields")


def _read_number(content: bytes, at: int) -> tuple[int, int]:
    """Return a varint, and where it ends."""
    number = 0
    for index, byte in enumerate(content[at : at + 10]):
        number |= (byte & 127) << 7 * index
        if byte < 128:
            return number, at + index + 1
    raise ValueError("a number is cut or too long")


def _encoded(fields: Iterable[Field]) -> bytes:
    return b"".join(
        _varint(number << 3) + _varint(value)
        if isinstance(value, int)
        else _varint(number << 3 | _BYTES) + _varint(len(value)) + value
        for number, value in fields
    )


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
