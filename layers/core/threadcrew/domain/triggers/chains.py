"""Ends loops. A chain is a series of a trigger's tasks, each of which may have caused the next one's event.

No event says what caused it, so a long chain is tested: the trigger holds its events for three times as long as they
have taken to follow a task. A monitor's events go on, and are answered. A loop's events stop, and get no answer.
One notice shows the room what is held. It can set off an event too, so the test starts again, and it is only edited.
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
_LINKS_TO_JOIN = 3
_SWEEP_S = 60


class Cause(NamedTuple):
    """The trigger's last task."""

    began_at: float = 0
    ended_at: float = 0
    quick_s: float = 0
    """An event that follows within this time can be its effect, whatever the pace has been."""
    others: tuple[tuple["Chain", "Cause"], ...] = ()
    """The chains of the room's other triggers. One app may answer them all, so those of one pace share a test."""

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
    held_at: float = 0
    """When the last event came that it has held. That stays held, whatever becomes of the chains tested with it."""
    reported_at: float = 0
    """When the room was told that events are held."""

    @property
    def may_join_a_test(self) -> bool:
        return self.links >= _LINKS_TO_JOIN

    def holds(self, event_at: float, cause: Cause) -> bool:
        """Whether a test is due, and an event of this time may be our own effect."""
        if event_at <= self.held_at:
            return True
        tested = self._tested_together(event_at, cause)
        return any(chain._is_due(event_at, last) for chain, last in tested) and any(
            event_at <= chain._acted_at(last) + chain.reach_s(last) for chain, last in tested
        )

    def is_reported(self, event_at: float, cause: Cause) -> bool:
        """Whether any chain of its test has posted its notice."""
        return any(chain.reported_at for chain, _ in self._tested_together(event_at, cause))

    def test_ends_at(self, event_at: float, cause: Cause) -> float:
        return max(chain._rests_until(last) for chain, last in self._tested_together(event_at, cause))

    def reach_s(self, cause: Cause) -> float:
        """How long after a task, or the notice of a test, its effects can come.

        Another stack may hold the notice's effect in turn, until a sweep posts a notice of its own.
        """
        return self._pace_s(cause) + (cause.quick_s + _SWEEP_S if self.reported_at else 0)

    def extended(self, event_at: float, cause: Cause, waiting_since: float | None) -> "Chain":
        """The chain once this event has a task. `waiting_since` is when the oldest gathered event came, if any has."""
        delay_s = max(0, round(event_at - cause.ended_at))
        if waiting_since is not None and waiting_since < event_at and self.holds(waiting_since, cause):
            return Chain(has_passed=True)
        if self.held_at or delay_s > SLOWEST_EFFECT_S:
            return Chain()
        if event_at < cause.began_at:  # it cannot be the last task's effect
            return self
        return self.replace(links=self.links + 1, delays=(*self.delays, delay_s)[1 - LONGEST_CHAIN :])

    def _tested_together(self, event_at: float, cause: Cause) -> list[tuple["Chain", Cause]]:
        """This chain, and the others of about its pace, as long as neither has come to rest."""

        def is_alike(chain: Chain, last: Cause) -> bool:
            quicker, slower = sorted((self._pace_s(cause), chain._pace_s(last)))
            is_one_pace = slower <= max(_EVEN_WITHIN * quicker, _QUICK_AFTER_TOOL_S)
            return is_one_pace and self._is_under_way(event_at, cause) and chain._is_under_way(event_at, last)

        return [(self, cause), *(each for each in cause.others if is_alike(*each))]

    def _pace_s(self, cause: Cause) -> float:
        return max(cause.quick_s, _MARGIN * max(self.delays, default=0))

    def _is_under_way(self, event_at: float, cause: Cause) -> bool:
        return self.may_join_a_test and (bool(self.held_at) or event_at <= self._rests_until(cause))

    def _is_due(self, event_at: float, cause: Cause) -> bool:
        return bool(self.reported_at) or self.links + (event_at >= cause.began_at) >= self._longest(cause)

    def _rests_until(self, cause: Cause) -> float:
        return self._acted_at(cause) + self.reach_s(cause) + self._pace_s(cause)

    def _longest(self, cause: Cause) -> int:
        slowest = max(self.delays, default=0)
        is_likely = slowest <= cause.quick_s or (not self.has_passed and slowest <= _EVEN_WITHIN * min(self.delays))
        return LONGEST_CHAIN if is_likely else LONGEST_UNLIKELY_CHAIN

    def _acted_at(self, cause: Cause) -> float:
        return max(self.reported_at, cause.ended_at)
