"""Counts of tokens and dollars. Usage that nobody reported counts as unknown, never as zero."""

from datetime import UTC, datetime

from msgspec.structs import astuple

from threadcrew.domain.record import Record

BYTES_PER_TOKEN = 3
"""An estimate that is right for Chinese and code, and safe for English. A character may be counted as a byte."""


class Spend(Record, frozen=True):
    calls: int = 0
    """The number of model requests. A whole step on a host counts as one."""
    tokens: int = 0
    microdollars: int = 0
    uncounted: int = 0
    """Calls whose tokens are unknown."""
    unpriced: int = 0
    """Calls whose cost is unknown."""
    unpriced_tokens: int = 0
    pending_microdollars: int = 0
    pending_tokens: int = 0
    """The `pending_` fields are the part of the cost that is only estimated, for requests that are under way."""

    @classmethod
    def of_call(cls, tokens: int = 0, dollars: float | None = None) -> "Spend":
        is_unpriced = int(dollars is None)
        return cls(1, tokens, round((dollars or 0) * 1e6), int(not tokens), is_unpriced, is_unpriced * tokens)

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def __sub__(self, other: "Spend") -> "Spend":
        return Spend(*(ours - theirs for ours, theirs in zip(astuple(self), astuple(other), strict=True)))

    @property
    def as_pending(self) -> "Spend":
        return self.replace(pending_microdollars=self.microdollars, pending_tokens=self.unpriced_tokens)

    @property
    def settled(self) -> "Spend":
        pending = Spend(microdollars=self.pending_microdollars, unpriced_tokens=self.pending_tokens)
        return self - pending.as_pending

    @property
    def dollars(self) -> float:
        return self.microdollars / 1e6

    @property
    def known_tokens(self) -> int | None:
        return self.tokens if self.uncounted < self.calls else None

    @property
    def known_dollars(self) -> float | None:
        return self.dollars if self.unpriced < self.calls else None


class Payer(Record, frozen=True):
    """The bot, person, room and peer that a cost is charged to."""

    bot: str
    person: str
    """The person's identity, as "platform:id"."""
    room: str
    peer: str | None = None
    guest: str | None = None
    """The person's address, if they are a shared room's guest."""


class Usage(Record, frozen=True):
    month: str
    bot: str
    person: str
    """The person's identity, as "platform:id"."""
    spend: Spend


def month_of(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m")


def day_of(moment: float) -> int:
    return datetime.fromtimestamp(moment, UTC).day
