"""Something that the owners have to know of. `docs/runbook.md` has an entry for each name."""

from typing import Literal

from threadcrew.domain.record import Record

Name = Literal[
    "ApiErrors",
    "Errors",
    "FailedExecutions",
    "SweeperSilent",
    "DeadLetters",
    "Undeliverable",
    "ListenerAway",
    "MonthlyCap",
]

_TOLD_AGAIN_AFTER_S = 24 * 3600
_SHOWN_AFTERWARDS_S = 24 * 3600


class Alarm(Record, frozen=True):
    name: Name
    began_at: float = 0
    """When its cause was first seen. It rings only once that has lasted, and 0 means that the cause has gone."""
    rang_at: float = 0
    ended_at: float = 0
    told_at: float = 0
    version: int = 0

    @property
    def is_on(self) -> bool:
        return self.rang_at > self.ended_at

    def is_shown(self, now: float) -> bool:
        """Most end by themselves within minutes, long before an owner looks."""
        return self.is_on or (self.rang_at > 0 and now < self.ended_at + _SHOWN_AFTERWARDS_S)

    def after(self, now: float, *, has_cause: bool, grace_s: float = 0) -> "Alarm":
        """One that keeps coming back is told once a day."""
        if not has_cause:
            return self.replace(began_at=0, ended_at=now if self.is_on else self.ended_at)
        seen = self.replace(began_at=self.began_at or now)
        if now < seen.began_at + grace_s:
            return seen
        rung = seen if self.is_on else seen.replace(rang_at=now)
        return rung.replace(told_at=now) if rung.is_untold(now) else rung

    def is_untold(self, now: float) -> bool:
        """It came back on a day on which the owners had been told, and that day is over."""
        return self.is_on and self.told_at < self.rang_at and now >= self.told_at + _TOLD_AGAIN_AFTER_S
