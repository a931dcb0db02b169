"""What a step's files hold, as far as a prompt can take it."""

import codecs
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from threadcrew.domain.files.file import File


class Gone(Exception):
    """The file is deleted, damaged, or not this step's to read."""


class Ends(NamedTuple):
    text: str
    """The beginning, with the end right after it."""
    skipped: int
    """The characters that stood between them."""

    @property
    def length(self) -> int:
        return len(self.text) + self.skipped


class Contents:
    """Each is fetched once. A long text is never whole in memory, since a step may have dozens."""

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
        """Keeps this many characters of each."""
        text, skipped = "", 0
        for piece in codecs.iterdecode(self._chunks(file, part), "utf-8"):
            text += piece
            if (excess := len(text) - 2 * chars) > 0:
                text, skipped = text[:chars] + text[chars + excess :], skipped + excess
        return Ends(text, skipped)
