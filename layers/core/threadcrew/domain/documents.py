"""What a converter makes of a file's bytes."""

from typing import Literal

from threadcrew.domain.record import Record

Problem = Literal["type", "damaged", "locked", "too_large", "too_slow", "encoding", "no_text"]
"""Why a file has no text or image: no reader takes its type, it is past a limit, no encoding fits, or it is a scan."""


class Conversion(Record, frozen=True):
    media_type: str
    """As the bytes show it, whatever the file's name or label says."""
    text: str | None = None
    """Markdown for a document, and the characters as they were written for plain text."""
    image: bytes | None = None
    """Upright, and small enough for every provider."""
    image_type: str = ""
    encoding: str = ""
    """The one that was assumed for a text that is not Unicode."""
    pages: int = 0
    """Of a PDF."""
    is_cut: bool = False
    """The text stops at the converter's limit."""
    problem: Problem | None = None
