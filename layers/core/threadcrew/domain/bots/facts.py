"""What a workspace has asked all its bots to know."""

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
    """The highest number that an installation's facts have had. No later fact gets it, or a lower one."""

    number: int = 0
    version: int = 0


def flattened(text: str) -> str:
    """One line, with nothing in it that a reader of `memories` would not see."""
    return " ".join("".join(c for c in text if c.isspace() or unicodedata.category(c) not in ("Cc", "Cf")).split())
