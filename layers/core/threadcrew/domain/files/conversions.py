"""What a converter makes of a file's bytes."""

from typing import Literal

from threadcrew.domain.record import Record

Problem = Literal["type", "damaged", "locked", "too_large", "too_slow", "encoding", "no_text", "tracked"]
"""Why a file has no text or image."""

PROBLEMS: dict[Problem, str] = {
    "type": "no reader takes this type of file",
    "damaged": "it is damaged",
    "locked": "it is locked with a password",
    "too_large": "it is too large",
    "too_slow": "it takes too long to read",
    "encoding": "no known text encoding fits it",
    "no_text": "it has no text, and may be a scan",
    "tracked": "it is an old Word file with tracked changes, and has to be saved as docx",
}
"""As a model or the command line is told of each."""

UNKNOWN_TYPE = "application/octet-stream"
MAX_INLINE_BYTES = 4_000_000
"""What fits into a request to Lambda or its reply, in base64."""


class PageSource(Record, frozen=True):
    """Where a page was fetched, and what the site said of it."""

    url: str
    media_type: str = ""
    charset: str | None = None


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
    """A limit has left something out: a text's middle, members of an archive, or all pictures but the first."""
    problem: Problem | None = None
    title: str = ""
    """Of an HTML page."""
    source: str | None = None
    """The HTML of an attached page, whose `text` is what it shows."""
    has_pictures: bool = False
    """It has pictures or drawings, which its text does not give."""


class ConversionRequest(Record, frozen=True):
    name: str
    result_url: str
    """Takes a PUT of a result that is too large for the reply."""
    source_url: str = ""
    content: bytes = b""
    """The file itself, where there is no `source_url`."""
    origin: PageSource | None = None


class ConversionReply(Record, frozen=True):
    result: bytes | None
    """A `Conversion` as MessagePack, or None if that is at the request's `result_url`."""
