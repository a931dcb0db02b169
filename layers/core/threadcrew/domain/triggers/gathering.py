"""Decides which of a trigger's events get a task of their own, and which are gathered into one.

A storm is more events than a room can read. The events that a chain holds wait as a storm too.
"""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from threadcrew.domain.record import Record
from threadcrew.domain.triggers.chains import Cause, Chain
from threadcrew.domain.triggers.event import Event

TASKS_A_MINUTE = 5
TASKS_A_MINUTE_FOR_A_KEY = 3
CALM_AFTER_S = 20
"""A storm has ended when no event has come for this long."""
FIRST_REPORT_AFTER_S, RAREST_REPORT_S = 120, 600
"""A storm that goes on gets a task after the first time, and then at intervals that double up to the second."""
MOST_SHOWN = 5
MOST_KEYS_COUNTED = 20
MOST_THREADS = 200
THREAD_LASTS_S = 24 * 3600
"""A key that has had no task for this long gets a new thread, since nobody watches the old one."""


class Started(Record, frozen=True):
    """A task that one event has got for itself."""

    at: float
    key: str


class Thread(Record, frozen=True):
    """The thread of a key."""

    head: str
    """The id of the key's first task, under whose answer the thread hangs."""
    used_at: float


class Origin(NamedTuple):
    """Where an event's post was written."""

    thread: str = ""
    """Empty for the room itself, and for an event that is no post."""
    may_be_private: bool = False


class Storm(Record, frozen=True):
    """The events that wait for one task."""

    task: str
    began_at: float
    last_at: float
    earlier: int
    """How many events just before these got tasks of their own."""
    thread: str = ""
    """The thread that all its posts were written in, or ""."""
    shown: tuple[str, ...] = ()
    """The ids of the events that the bot will be shown: the first few, and the latest."""
    private: tuple[str, ...] = ()
    """Those of them that may be shown only in their own thread."""
    count: int = 0
    keys: dict[str, int] = {}
    """How many events each of the first few keys has."""
    reported: int = 0
    """How many of its events the notice of a chain's test counts."""

    @property
    def key(self) -> str:
        """The key that all its events have, or ""."""
        return next((key for key, count in self.keys.items() if count == self.count), "")

    @property
    def readable(self) -> tuple[str, ...]:
        """The events that everyone who sees its answer may read (guarantee 5)."""
        return tuple(each for each in self.shown if self.thread or each not in self.private)

    def without_key(self, key: str) -> "Storm":
        return self.replace(keys={other: count for other, count in self.keys.items() if other != key})

    def including(self, event: Event, origin: Origin) -> "Storm":
        keys, shown = self.keys, sorted((*self.shown, event.id))
        if event.key in keys or (event.key and len(keys) < MOST_KEYS_COUNTED):
            keys = keys | {event.key: keys.get(event.key, 0) + 1}
        del shown[MOST_SHOWN - 1 : -1]
        began_at, last_at = min(self.began_at, event.received_at), max(self.last_at, event.received_at)
        private = tuple(each for each in shown if each in self.private or (each == event.id and origin.may_be_private))
        thread = self.thread if origin.thread == self.thread else ""
        grown = self.replace(began_at=began_at, last_at=last_at, count=self.count + 1, keys=keys)
        return grown.replace(thread=thread, shown=tuple(shown), private=private)


class Gathering(Record, frozen=True):
    """What a trigger remembers of its latest tasks."""

    started: tuple[Started, ...] = ()
    storm: Storm | None = None
    reports: int = 0
    """How many tasks a storm that has not calmed has had."""
    last_task: str = ""
    threads: dict[str, Thread] = {}
    """By the digests of their keys."""
    last_chain: Chain = Chain()
    """The chain that ends with the last task."""

    def has_room_for(self, event: Event, waiting: Sequence[Event], cause: Cause, now: float) -> bool:
        """Whether an event may have a task of its own. So may those in `waiting`, which have none yet.

        A storm that has only one key does not hold up the others.
        """
        if self.is_looping(event.received_at, cause) or (self.storm and self.storm.key in ("", event.key)):
            return False
        keys = [each.key for each in self._recent(now)] + [_short(each.key) for each in waiting]
        is_noisy = event.key and keys.count(_short(event.key)) >= TASKS_A_MINUTE_FOR_A_KEY
        return len(keys) < TASKS_A_MINUTE and not is_noisy

    def gathered(self, event: Event, origin: Origin, task: str, cause: Cause, now: float) -> "Gathering":
        """Adds an event to the storm. A new storm gets the id `task`."""
        earlier = 0 if self.reports else len(self._recent(now))
        storm = self.storm or Storm(task, event.received_at, event.received_at, earlier, origin.thread)
        chain = self.last_chain
        if self.is_looping(event.received_at, cause):
            chain = chain.replace(held_at=max(chain.held_at, event.received_at))
        return self.replace(storm=storm.including(event, origin), last_chain=chain)

    def is_looping(self, event_at: float, cause: Cause) -> bool:
        return self.last_chain.holds(event_at, cause)

    def has_calmed_before(self, event: Event, cause: Cause) -> bool:
        """Whether the storm was over when this event came. The end of a chain waits for just such an event."""
        assert self.storm
        return event.received_at >= self.storm.last_at + CALM_AFTER_S and not self.is_looping(self.storm.last_at, cause)

    def is_ripe(self, cause: Cause, now: float) -> bool:
        """Whether the storm has waited long enough."""
        assert self.storm
        if self.is_looping(self.storm.last_at, cause):
            return now >= self.last_chain.test_ends_at(self.storm.last_at, cause)
        interval_s = min(FIRST_REPORT_AFTER_S << min(self.reports, 10), RAREST_REPORT_S)
        return now >= min(self.storm.last_at + CALM_AFTER_S, self.storm.began_at + interval_s)

    def owes_notice(self, cause: Cause, now: float, *, is_in_the_room: bool) -> bool:
        """Whether the room has to be shown held events. A quick monitor has passed its test before then.

        A notice prolongs the test. So for posts, which the room sees anyway, it waits until the test seems over.
        """
        storm = self.storm
        assert storm
        if storm.reported == storm.count or not self.is_looping(storm.last_at, cause):
            return False
        if storm.reported:
            return now >= storm.last_at + CALM_AFTER_S
        is_unseen = not is_in_the_room and now >= storm.began_at + cause.quick_s
        return is_unseen or self.is_ripe(cause, now) or self.last_chain.is_reported(storm.last_at, cause)

    def having_started(self, task: str, event: Event, cause: Cause, now: float) -> "Gathering":
        started = (*self._recent(now), Started(now, _short(event.key)))
        chain = self._chain_after(event.received_at, cause)
        return self.replace(started=started, reports=0, last_task=task, last_chain=chain)

    def having_reported(self, task: str, cause: Cause, now: float) -> "Gathering":
        """Ends the storm, which has its task. If it has not calmed, the next events are gathered at once."""
        assert self.storm
        goes_on, own = now < self.storm.last_at + CALM_AFTER_S, Started(now, _short(self.storm.key))
        started = (own,) * (TASKS_A_MINUTE_FOR_A_KEY if self.storm.key else TASKS_A_MINUTE)
        chain, reports = self._chain_after(self.storm.last_at, cause), self.reports + 1 if goes_on else 0
        return Gathering(started if goes_on else (*self._recent(now), own), None, reports, task, self.threads, chain)

    def having_noticed(self, now: float) -> "Gathering":
        """The notice shows all the held events. Its posting starts the test again, but an edit does not."""
        assert self.storm
        chain = self.last_chain.replace(reported_at=self.last_chain.reported_at or now)
        return self.replace(storm=self.storm.replace(reported=self.storm.count), last_chain=chain)

    def having_refused(self) -> "Gathering":
        """Ends the storm, which gets no task, and with it any chain."""
        return Gathering(threads=self.threads)

    def head_of(self, key: str, now: float) -> str | None:
        thread = self.threads.get(_short(key))
        return thread.head if thread and now < thread.used_at + THREAD_LASTS_S else None

    def with_thread(self, key: str, head: str, now: float) -> "Gathering":
        """Remembers a key's thread, and forgets the one that has been unused longest if there are too many."""
        others = [each for each in self.threads.items() if each[0] != _short(key)]
        others.sort(key=lambda each: each[1].used_at)
        return self.replace(threads=dict(others[1 - MOST_THREADS :]) | {_short(key): Thread(head, now)})

    def _chain_after(self, event_at: float, cause: Cause) -> Chain:
        return self.last_chain.extended(event_at, cause, self.storm.began_at if self.storm else None)

    def _recent(self, now: float) -> tuple[Started, ...]:
        return tuple(each for each in self.started if now < each.at + 60)


def _short(key: str) -> str:
    return key and hashlib.sha256(key.encode()).hexdigest()[:16]
