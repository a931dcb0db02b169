"""Reads the contents of a step's files for its prompt."""

import codecs
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from threadcrew.domain.files.file import File


class Gone(Exception):
    """The file is deleted, damaged, or not this step's to read."""


class Ends(NamedTuple):
    text: str
    """The beginning of a text, directly followed by its end."""
    skipped: int
    """The number of characters that were left out between the two."""

    @property
    def length(self) -> int:
        return len(self.text) + self.skipped


class Contents:
    """Reads files through a cache. A long text is never whole in memory, since a step may have dozens."""

    def __init__(self, chunks: Callable[[File, File], Iterable[bytes]]) -> None:
        """`chunks` takes a file, and the part of it that is wanted: itself or a rendition. It may raise `Gone`."""
        self._chunks = chunks
        self.whole, self.ends = cache(self._whole), cache(self._ends)

    def _whole(self, file: File, part: File) -> bytes | None:
        try:
            return b"".join(self._chunks(file, part))
        except Gone:
            return None

    def _ends(self, file: File, part: File, chars: int) -> Ends:
        """Reads up to `chars` characters from each end of a text."""
        text, skipped = "", 0
        for piece in codecs.iterdecode(self._chunks(file, part), "utf-8"):
            text += piece
            if (excess := len(text) - 2 * chars) > 0:
                text, skipped = text[:chars] + text[chars + excess :], skipped + excess
        return Ends(text, skipped)
