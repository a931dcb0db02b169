"""Facts that an installation's people have asked all its bots to remember."""

import unicodedata

from threadcrew.domain.record import Record

MAX_FACTS = 32
MAX_FACT_CHARS = 500


class Fact(Record, frozen=True):
    number: int
    text: str
    author: str
    authors_name: str
    version: int = 0


class LastFact(Record, frozen=True):
    """The highest number that an installation's facts have had, kept so that no number is reused."""

    number: int = 0
    version: int = 0


def flattened(text: str) -> str:
    """Collapses text to one line, and removes invisible characters that a reader of `memories` would miss."""
    return " ".join("".join(c for c in text if c.isspace() or unicodedata.category(c) not in ("Cc", "Cf")).split())
