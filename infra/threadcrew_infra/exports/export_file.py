"""The export file: gzipped JSON lines. A header, then one item of the table on each, and then the pieces of files."""

import gzip
import hashlib
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, groupby, takewhile
from pathlib import Path

import msgspec

from threadcrew.disk import write_durably
from threadcrew.domain.record import Record
from threadcrew.store import archive
from threadcrew.store.archive import Item
from threadcrew_infra.problem import Problem

FORMAT = 2
"""Format 1 has no files."""

_LONGEST_LINE = 64_000_000
_PIECE = b'{"file":'


class Piece(Record, frozen=True):
    """A chunk of a file. A file's pieces are consecutive, and the last may be empty."""

    file: str
    content: bytes


def write(path: Path, lines: Iterable[Item | Piece]) -> None:
    """Writes the export atomically, readable by this user alone."""
    if path.exists():
        raise Problem(f"{path} exists. Name another file.")
    try:
        write_durably(path, _gzipped(chain([{"threadcrew_export": FORMAT}], lines)))
    except OSError as error:
        raise Problem(f"{path}: {error.strerror}. Nothing was written.") from None


def _gzipped(lines: Iterable[object]) -> Iterator[bytes]:
    packer = zlib.compressobj(4, wbits=16 + zlib.MAX_WBITS)
    yield from (packer.compress(msgspec.json.encode(line) + b"\n") for line in lines)
    yield packer.flush()


def items(path: Path) -> Iterator[Item]:
    with _explained(path):
        for line in takewhile(lambda line: not line.startswith(_PIECE), _lines(path)):
            msgspec.convert(archive.key_of(item := msgspec.json.decode(line, type=Item)), tuple[str, str])
            yield item


def files(path: Path) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Yields each file's id and its bytes."""
    for file_id, pieces in groupby(_pieces(path), lambda piece: piece.file):
        yield file_id, (piece.content for piece in pieces)


def checked_files(path: Path) -> set[str]:
    """Verifies the whole export, and returns the ids of the files in it."""
    with _explained(path):
        expected = {file.id: file.sha256 for file in map(archive.file_of, items(path)) if file}
    carried = set[str]()
    for file_id, chunks in files(path):
        digest = hashlib.sha256()
        for chunk in chunks:
            digest.update(chunk)
        if digest.hexdigest() != expected.get(file_id) or not file_id.replace("-", "").isalnum():
            raise Problem(f"{path}: a file in it is damaged. Export it again.")
        carried.add(file_id)
    return carried


def _pieces(path: Path) -> Iterator[Piece]:
    with _explained(path):
        yield from (msgspec.json.decode(line, type=Piece) for line in _lines(path) if line.startswith(_PIECE))


def _lines(path: Path) -> Iterator[bytes]:
    with gzip.open(path) as file:
        lines = iter(lambda: file.readline(_LONGEST_LINE), b"")
        if msgspec.json.decode(next(lines, b""), type=dict[str, int])["threadcrew_export"] > FORMAT:
            raise Problem(f"{path}: a later release of Threadcrew wrote it. Upgrade the command and the stack.")
        for line in lines:
            if len(line) >= _LONGEST_LINE:
                raise Problem(f"{path}: a record in it is larger than {_LONGEST_LINE:,} bytes.")
            yield line


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error, msgspec.DecodeError, KeyError, RecursionError):
        raise Problem(f"{path}: this is not a whole file from `threadcrew export`. Export it again.") from None
    except OSError as error:
        raise Problem(f"{path}: {error.strerror}.") from None
