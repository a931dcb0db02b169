"""What models and agents have used. What nobody reported is counted as unknown, and never as nothing."""

from datetime import UTC, datetime

from msgspec.structs import astuple

from threadcrew.domain.record import Record

BYTES_PER_TOKEN = 3
"""Right for Chinese and code, and safe for English. Where only characters are counted, each is taken as a byte."""


class Spend(Record, frozen=True):
    calls: int = 0
    """A step on a host is one call."""
    tokens: int = 0
    microdollars: int = 0
    uncounted: int = 0
    """Calls whose tokens are unknown."""
    unpriced: int = 0
    """Calls whose cost is unknown."""
    unpriced_tokens: int = 0
    pending_microdollars: int = 0
    pending_tokens: int = 0
    """So much of the dollars and of the unpriced tokens is only an estimate, for requests that are under way."""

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
    """All that a cost is charged to."""

    bot: str
    person: str
    """As "platform:id"."""
    room: str
    peer: str | None = None


class Usage(Record, frozen=True):
    month: str
    bot: str
    person: str
    """As "platform:id"."""
    spend: Spend


def month_of(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m")


def day_of(moment: float) -> int:
    return datetime.fromtimestamp(moment, UTC).day
