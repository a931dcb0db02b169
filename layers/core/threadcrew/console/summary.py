"""The summary of a period, for the command, the console and the daily post. Only owners may see it.

What was received is counted from the audit and the stored events, and what became of it from the tasks. So a missing
task shows as a difference. A summary writes nothing, and reads newest first, so it can stop at any time and be exact.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import groupby
from operator import itemgetter

from threadcrew.console import timeline
from threadcrew.deployment import Deployment
from threadcrew.domain import period_summary as rules
from threadcrew.domain.audit import AuditEvent
from threadcrew.domain.messages.deferred import Deferred
from threadcrew.domain.messages.posts import Answer
from threadcrew.domain.period_summary import Attention, Delivery, Outcome, PeriodSummary
from threadcrew.domain.task.sources import SOURCES
from threadcrew.domain.task.task import State, Task
from threadcrew.domain.triggers.event import Event
from threadcrew.store import Store

READS_FOR_S, SEARCHES_FOR_S = 15, 5
"""The time limits for counting the period and for finding what needs someone. API Gateway allows 30 s in all."""

_AT_ONCE = 300
_POSTED_WITHIN_S = 60
_RECEIPTS = ("received", "joined")
_WITHOUT_TASK = {"schedule_reminded": ("schedule", Outcome.ANSWERED), "flood_refused": ("message", Outcome.REFUSED)}
"""The audit events that stand for a request which opens no task, with its source and outcome."""
_TRIGGER = "trigger"
"""The source whose tasks are counted through their events."""
_LOST: tuple[Delivery, ...] = ("undeliverable", "discarded")
_TROUBLES = (*_LOST, "delivery_postponed")

_Entry = AuditEvent | Deferred | Event


def summarise(deployment: Deployment, since: float, until: float) -> PeriodSummary:
    store, clock, retention = deployment.store, deployment.clock, deployment.settings.retention
    now = clock()
    until = min(until, now)
    kept_since = max(now - days * 24 * 3600 if days else 0 for days in (retention.audit_days, retention.messages_days))
    summary = PeriodSummary(min(max(since, kept_since), until), until, "retention" if since < kept_since else None)
    counter, counted_since = _Counter(store, summary), until
    for earliest, entries in _in_batches(_entries(store, summary.since, until)):
        if clock() > now + READS_FOR_S and counted_since < until:
            summary.since, summary.cut = counted_since, "time"
            break
        counter.count(entries)
        counted_since = earliest
    _add_open_needs(store, summary, clock)
    return summary


def _entries(store: Store, since: float, until: float) -> Iterator[tuple[float, _Entry]]:
    """Yields the period's records, newest first. Deferred messages are read first, so none also counts as a task."""
    deferred = sorted(((each.since, each) for each in store.deferred.all()), key=itemgetter(0), reverse=True)
    names = *_RECEIPTS, *_TROUBLES, *_WITHOUT_TASK, "charged"
    audited = ((each.at, each) for each in store.audit.named(names, since, until))
    events = ((each.received_at, each) for each in store.events.all(since, until))
    merged: Iterable[tuple[float, _Entry]] = heapq.merge(deferred, audited, events, key=itemgetter(0), reverse=True)
    return ((at, entry) for at, entry in merged if since <= at < until)


def _in_batches(entries: Iterable[tuple[float, _Entry]]) -> Iterator[tuple[float, list[_Entry]]]:
    """Yields each batch with its earliest time. Entries of the same time stay together."""
    batch: list[_Entry] = []
    for at, group in groupby(entries, key=itemgetter(0)):
        batch += (entry for _, entry in group)
        if len(batch) >= _AT_ONCE:
            yield at, batch
            batch = []
    if batch:
        yield at, batch


def _add_open_needs(store: Store, summary: PeriodSummary, clock: Callable[[], float]) -> None:
    """Adds all that needs someone now, however old, so that nothing is forgotten when its period has passed."""

    def needs() -> Iterator[Attention | None]:
        for trigger in (each for each in store.triggers.all() if each.state == "suspended"):
            yield Attention("trigger", trigger.name, "suspended", trigger.last_at or trigger.created_at)
        for schedule in store.schedules.all():
            is_suspended = schedule.state == "suspended"
            at = schedule.last_at or schedule.created_at
            yield Attention("schedule", schedule.id, "suspended", at) if is_suspended else None
        yield from map(rules.attention_to, store.tasks.unfinished())

    deadline = clock() + SEARCHES_FOR_S
    for need in needs():
        if clock() > deadline:
            summary.has_all_attention = False
            break
        summary.attention += [need] if need else []
    summary.attention.sort(key=lambda need: need.since, reverse=True)


class _Counter:
    """Counts entries into a summary. They must come newest first, so that a post's troubles precede its request."""

    def __init__(self, store: Store, summary: PeriodSummary) -> None:
        self._store, self._summary = store, summary
        self._troubled = set[str]()
        """The tasks and the conversations in which a post was postponed or lost."""
        self._outbox = cache(store.conversations.outbox)

    def count(self, entries: list[_Entry]) -> None:
        audited = [each for each in entries if isinstance(each, AuditEvent)]
        self._summary.spend += timeline.spent(audited)
        for trouble in (each for each in audited if each.event in _TROUBLES):
            self._troubled |= {trouble.task, trouble.conversation}
        receipts = [each for each in audited if each.event in _RECEIPTS and each.route != _TRIGGER]
        events = [each for each in entries if isinstance(each, Event)]
        ids = {each.task for each in receipts} | {each.task for each in events if each.task}
        tasks = {task.id: task for task in self._store.tasks.many(ids)}
        for event in events:
            own = tasks.get(event.task) if event.opens_task else None
            self._add(_TRIGGER, self._outcome(own) if own else rules.outcome_without_task(event))
        for receipt in receipts:
            outcome = None
            if task := tasks.get(receipt.task):
                outcome = Outcome.MERGED if receipt.event == "joined" else self._outcome(task)
            self._add(receipt.route if receipt.route in SOURCES else "message", outcome)
        for each in entries:
            if isinstance(each, Deferred):
                self._add("message", Outcome.RUNNING)
            elif isinstance(each, AuditEvent) and each.event in _WITHOUT_TASK:
                self._add(*_WITHOUT_TASK[each.event])

    def _add(self, source: str, outcome: Outcome | None) -> None:
        self._summary.received[source] += 1
        if outcome:
            self._summary.outcomes[source, outcome] += 1

    def _outcome(self, task: Task) -> Outcome:
        if task.state is not State.DONE or (task.has_message and not task.steps):
            return rules.outcome_of(task, "delivered")
        delivery = self._delivery(task)
        if need := rules.attention_to(task, delivery):
            self._summary.attention.append(need)
        return rules.outcome_of(task, delivery)

    def _delivery(self, task: Task) -> Delivery:
        """Whether a task's answer was posted. Reads its audit and outbox only if a post failed or it ended late."""
        is_late = task.updated_at > self._summary.until - _POSTED_WITHIN_S
        if is_late or task.id in self._troubled:
            events = {each.event for each in self._store.audit.of_task(task.id)}
            if lost := next((each for each in _LOST if each in events), None):
                return lost
        places = {task.address.conversation, task.outlet.conversation}
        posts = (post for place in places for post in self._outbox(place)) if is_late or places & self._troubled else ()
        is_pending = any(post.task == task.id and isinstance(post.content, Answer) for post in posts)
        return "pending" if is_pending else "delivered"
