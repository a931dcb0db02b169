"""Finds the delimiter of CSV, for the files that people send and for those that a model writes."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from threadcrew.documents.limits import Unreadable

_DELIMITERS, _NO_DELIMITER = "\t;,|", "\x1f"
_DECLARED = re.compile(f'"?sep=([{_DELIMITERS}])"?[{_DELIMITERS}]*(?:\r\n?|\n)'.encode())
_LINE = re.compile(rb"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_ONE_NUMBER = re.compile(r"-?[\d.]+(?:,[\d.]+)*")
_ROWS_COMPARED = 100


def find(text: bytes, among: str = _DELIMITERS) -> tuple[str, int]:
    """Returns the delimiter, and where the rows begin: after a first line that declares it, as Excel's `sep=` does."""
    declared = _DECLARED.match(text)
    return (declared[1].decode(), declared.end()) if declared else (_likeliest(text, among), 0)


class Rows:
    """The rows of CSV in UTF-8, parsed as they are asked for. `position` is the end of the last one."""

    def __init__(self, text: bytes, delimiter: str) -> None:
        self.position = 0
        self._delimiter = delimiter
        self._reader = csv.reader(self._lines(text), delimiter=delimiter, skipinitialspace=True, strict=True)

    def _lines(self, text: bytes) -> Iterator[str]:
        for line in _LINE.finditer(text):
            self.position = line.end()
            yield line[0].decode()

    def __iter__(self) -> Iterator[list[str]]:
        line = self._reader.line_num
        try:
            for row in self._reader:
                line = self._reader.line_num
                yield row
        except csv.Error as error:
            raise Unreadable(
                "damaged", f"Line {line + 1:,} has a quote that does not end its cell ({error})."
            ) from None


def head(text: bytes, delimiter: str, most: int = _ROWS_COMPARED) -> list[list[str]]:
    rows = list[list[str]]()
    with suppress(Unreadable):
        rows.extend(islice(Rows(text, delimiter), most))
    return rows or [[text[:1].decode(errors="replace")]]


def _likeliest(text: bytes, among: str) -> str:
    """Picks the delimiter that gives most rows one width. In a single column of numbers, a comma is no delimiter."""

    def regular_rows(delimiter: str) -> int:
        widths = Counter(len(row) for row in head(text, delimiter) if row)
        most = max((count for width, count in widths.items() if width > 1), default=0)
        return most if widths[1] <= 10 * most and (most > 1 or widths[1] <= 1 or len(widths) > 2) else 0

    best = max(among, key=regular_rows)
    first, *others = [row[0].strip() for row in head(text, _NO_DELIMITER) if row] or [""]
    is_one_column = others and not set(first) & set(among) and all(map(_ONE_NUMBER.fullmatch, others))
    return best if regular_rows(best) and not is_one_column else "," if not is_one_column else _NO_DELIMITER
