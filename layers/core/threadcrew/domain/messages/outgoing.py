"""An item of the transactional outbox: a post for a chat, or a message for a peer."""

from typing import Self

from threadcrew.domain.record import Record

GRACE_S = 15
"""How long an item's own signal has to work, before the sweeper sends another."""


class Outgoing(Record, frozen=True, kw_only=True):
    """An item is written in the transaction that causes it, and stays due until its receiver has taken it."""

    created_at: float
    not_before: float = 0
    failures: int = 0
    version: int = 0

    @property
    def due_at(self) -> float:
        return max(self.created_at, self.not_before) + GRACE_S

    def deferred(self, now: float, seconds: float) -> Self:
        return self.replace(not_before=now + seconds)
