"""Ends loops. A chain is a series of a trigger's tasks, each of which may have caused the next one's event.

No event says what caused it, so a long chain is tested: the trigger holds its events for three times as long as they
have taken to follow a task. A monitor's events go on, and are answered. A loop's events stop, and get no answer.
"""

from typing import TYPE_CHECKING, NamedTuple

from threadcrew.domain.record import Record

if TYPE_CHECKING:
    from threadcrew.domain.task.task import Task

LONGEST_CHAIN, LONGEST_UNLIKELY_CHAIN = 10, 100
"""A slow chain's test can delay a real alert by hours. One that is uneven, or has passed, gets the second."""
SLOWEST_EFFECT_S = 12 * 3600
_QUICK_AFTER_POST_S, _QUICK_AFTER_TOOL_S = 120, 600
_MARGIN, _EVEN_WITHIN = 1.5, 2


class Cause(NamedTuple):
    """The trigger's last task."""

    began_at: float = 0
    ended_at: float = 0
    quick_s: float = 0
    """An event that follows within this time can be its effect, whatever the pace has been."""

    @classmethod
    def of(cls, task: "Task | None") -> "Cause":
        if task is None:
            return cls()
        quick_s = _QUICK_AFTER_TOOL_S if task.features.worklog else _QUICK_AFTER_POST_S
        return cls(task.created_at, task.updated_at, quick_s)


class Chain(Record, frozen=True):
    links: int = 0
    """How many of its tasks have followed another."""
    delays: tuple[int, ...] = ()
    """How many seconds after a task each of its latest events came."""
    has_passed: bool = False
    """Whether events have gone on during a test, since the last long pause."""
    reported_at: float = 0
    """When the room was told that it is a loop. The other side may answer that notice, so the test is made again."""

    def holds(self, event_at: float, cause: Cause) -> bool:
        """Whether the chain is long enough for a test, and an event of this time may be our own effect."""
        if event_at > self._acted_at(cause) + self.reach_s(cause):
            return False
        return bool(self.reported_at) or self.links + (event_at >= cause.began_at) >= self._longest(cause)

    def test_ends_at(self, cause: Cause) -> float:
        return self._acted_at(cause) + 2 * self.reach_s(cause)

    def reach_s(self, cause: Cause) -> float:
        """How long after a task, or the notice of a loop, its effects can come."""
        return max(cause.quick_s, _MARGIN * max(self.delays, default=0))

    def extended(self, event_at: float, cause: Cause, waiting_since: float | None) -> "Chain":
        """The chain once this event has a task. `waiting_since` is when the oldest gathered event came, if any has."""
        delay_s = max(0, round(event_at - cause.ended_at))
        if waiting_since is not None and waiting_since < event_at and self.holds(waiting_since, cause):
            return Chain(has_passed=True)
        if self.reported_at or delay_s > SLOWEST_EFFECT_S:
            return Chain()
        if event_at < cause.began_at:  # it cannot be the last task's effect
            return self
        return self.replace(links=self.links + 1, delays=(*self.delays, delay_s)[1 - LONGEST_CHAIN :])

    def _longest(self, cause: Cause) -> int:
        slowest = max(self.delays, default=0)
        is_likely = slowest <= cause.quick_s or (not self.has_passed and slowest <= _EVEN_WITHIN * min(self.delays))
        return LONGEST_CHAIN if is_likely else LONGEST_UNLIKELY_CHAIN

    def _acted_at(self, cause: Cause) -> float:
        return self.reported_at or cause.ended_at
