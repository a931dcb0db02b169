"""The platform worker's work on a trigger: it gives each event that is due a task, or a place in a storm.

A storm's first event stays due, marked with the storm's task, until that is opened. So every sweep comes back to it.
"""

from functools import partial
from itertools import islice

from threadcrew.deployment import Deployment
from threadcrew.domain.task import quiet
from threadcrew.domain.task.effects import change
from threadcrew.domain.triggers.event import DueEvent, Event
from threadcrew.domain.triggers.gathering import Gathering, Storm
from threadcrew.domain.triggers.trigger import Messages, Trigger
from threadcrew.features.triggers import firing, loops, operations, storms, threads
from threadcrew.intake import awaited_events, events
from threadcrew.tasks.commits import commit_and_send
from threadcrew.tasks.transaction import Transaction

_PAGE = 40
"""Settling an event takes two of the hundred writes that a transaction may have."""
_OVERTAKEN_BY_S = 900
"""How much older than its first event a storm's other events can be, since some wait for a thread or a look-up."""


def receive(deployment: Deployment, name: str) -> None:
    """Settles all that can be settled now. It is idempotent."""
    while page := list(islice(deployment.store.events.due(name), _PAGE)):
        offered = awaited_events.offer(deployment, name, page)
        if offered and not commit_and_send(deployment, partial(_settle_oldest, name, offered)):
            return


def _settle_oldest(name: str, offered: set[str], transaction: Transaction) -> bool:
    """Settles some of the oldest due events in `offered`. Returns False if none can be settled yet."""
    transaction.retry_on_duplicate()
    oldest = islice(transaction.store.events.due(name), _PAGE)
    if not (page := [due for due in oldest if due.event.id in offered]):
        return True  # another worker has settled them
    stored = transaction.store.triggers.get(name)  # read second, so that its storm is no older than the page
    storm = stored and stored.gathering.storm
    if ended := next((due for due in page if due.event.task not in ("", storm and storm.task)), None):
        _refuse_storm(transaction, ended)
        return True
    if stored is None:
        for due in page:
            events.settle(transaction, due.event, "refused", reason="reason.trigger_deleted")
        return True
    step = _Step(transaction, stored)
    has_settled = step.take(page)
    if step.trigger != stored:
        operations.save(transaction, step.trigger)
    return has_settled


def _refuse_storm(transaction: Transaction, first: DueEvent) -> None:
    """Refuses a page of the events of a storm that has got no task. Its first event comes last."""
    task, reason = first.event.task, first.event.reason or "reason.trigger_deleted"
    near = transaction.store.events.since(first.event.trigger, first.event.received_at - _OVERTAKEN_BY_S)
    others = (each for each in near if (each.outcome, each.task) == ("gathered", task) and each.id != first.event.id)
    gathered = list(islice(others, _PAGE))
    for event in gathered or [first.event]:
        events.settle(transaction, event, "refused", reason=reason)
    if gathered:
        _mark(transaction, first, task, reason)  # conflicts if the storm has got its task since the page was read


def _mark(transaction: Transaction, due: DueEvent, task: str, reason: str = "") -> None:
    """Rewrites an event that stays due."""
    event = due.event.replace(task=task, reason=reason)
    transaction.also(lambda batch: batch.put_event(event))
    transaction.also(lambda batch: batch.put_due_event(due.replace(event=event.replace(version=event.version + 1))))


class _Step:
    """One transaction's work: it gathers a page of events, or opens one task."""

    def __init__(self, transaction: Transaction, trigger: Trigger) -> None:
        self.trigger, self._transaction, self._now = trigger, transaction, transaction.now
        self._cause = loops.cause(transaction, trigger)

    @property
    def _gathering(self) -> Gathering:
        return self.trigger.gathering

    def take(self, page: list[DueEvent]) -> bool:
        first = next((due for due in page if due.event.task), None)
        new, waiting, has_gathered = [due for due in page if not due.event.task], list[Event](), False
        if self._gathering.storm and first is None and not self._is_storm_due():
            self._remember(self._gathering.having_refused())
        if first and new and self._gathering.has_calmed_before(new[0].event, self._cause) and self._end_storm(first):
            return True
        for due in new:
            if not self._is_alone(due, waiting):
                self._gather(due)
                has_gathered = True
            elif has_gathered or self._open_alone(due):
                return True
            else:
                waiting.append(due.event)
        return has_gathered or (first is not None and self._end_storm(first))

    def _is_storm_due(self) -> bool:
        """Whether the storm's first event is still due. After an import it may be missing, and the storm never end."""
        return any(due.event.task for due in self._transaction.store.events.due(self.trigger.name))

    def _is_alone(self, due: DueEvent, waiting: list[Event]) -> bool:
        """Whether an event stays out of a storm. People's requests, and an inactive trigger's events, always do."""
        if due.asker or self.trigger.state != "active":
            return True
        return self._gathering.has_room_for(due.event, waiting, self._cause, self._now)

    def _gather(self, due: DueEvent) -> None:
        if storm := self._gathering.storm:
            events.settle(self._transaction, due.event, "gathered", storm.task)
        task = storm.task if storm else firing.task_id_of(self.trigger, due.event)
        if not storm:
            _mark(self._transaction, due, task)
        event = due.event.replace(key=threads.key_of(due))
        self._remember(self._gathering.gathered(event, threads.origin_of(due), task, self._cause, self._now))

    def _open_alone(self, due: DueEvent) -> bool:
        fired = self._fire(due, threads.key_of(due))
        if fired.task and not due.asker:
            self._remember(self._gathering.having_started(fired.task, due.event, self._cause, self._now))
        if fired.task or fired.refusal:
            events.settle(self._transaction, due.event, "task" if fired.task else "refused", fired.task, fired.refusal)
        return bool(fired.task or fired.refusal)

    def _end_storm(self, first: DueEvent) -> bool:
        storm, name = self._gathering.storm, self.trigger.name
        assert storm
        is_in_the_room = isinstance(self.trigger.source, Messages)
        if self._gathering.owes_notice(self._cause, self._now, is_in_the_room=is_in_the_room):
            self._remember(self._gathering.having_noticed(self._now))
            loops.show_held(self._transaction, self.trigger, storm, self._cause)
            return True
        if not self._gathering.is_ripe(self._cause, self._now):
            return False
        if self._gathering.is_looping(storm.last_at, self._cause):
            loops.show_loop(self._transaction, self.trigger, storm)
            _mark(self._transaction, first, storm.task, "reason.trigger_loop")
            self._remember(self._gathering.having_refused())
            return True
        if storm.count == 1 and not first.text and self._transaction.store.events.body(first.event) is None:
            fired = firing.Fired(self.trigger, refusal="reason.post_deleted")
        elif storm.count == 1:
            fired = self._fire(first, storm.key)
        else:
            together = first.replace(text=storms.text(self._transaction.store, name, storm), post=None)
            fired = self._fire(together, storm.key, storm)
        if fired.task:
            event = first.event.replace(leads_storm=storm.count > 1)
            events.settle(self._transaction, event, "gathered" if event.leads_storm else "task", fired.task)
            loops.show_passed(self._transaction, self.trigger, storm)
            self._remember(self._gathering.having_reported(fired.task, self._cause, self._now))
        elif fired.refusal:
            _mark(self._transaction, first, storm.task, fired.refusal)
            self._remember(self._gathering.having_refused())
        return bool(fired.task or fired.refusal)

    def _fire(self, due: DueEvent, key: str, storm: Storm | None = None) -> firing.Fired:
        """Opens a task in its key's thread. The event stays due while that thread is still to come."""
        transaction = self._transaction
        if (place := threads.place_of(transaction, self.trigger, key)) is None:
            return firing.Fired(self.trigger)
        if due.post and place.address:
            due = due.replace(post=due.post.replace(address=place.address))
        if storm:
            address = place.address or (self.trigger.address.replace(thread=storm.thread) if storm.thread else None)
            echo = storms.echo(self.trigger.name, storm)
            fired = firing.fire(transaction, self.trigger, due, address=address, echo=echo, storm=storm)
        else:
            fired = firing.fire(transaction, self.trigger, due, address=place.address)
        self.trigger = fired.trigger
        if key and fired.task and (task := transaction.task(fired.task)) and task.features.firing:
            placed = task.features.firing.replace(heads_thread=not place.head, replies_to=place.replies_to)
            transaction.apply(change(quiet.with_firing(task, placed)))
            self._remember(self._gathering.with_thread(key, place.head or task.id, self._now))
        return fired

    def _remember(self, gathering: Gathering) -> None:
        self.trigger = self.trigger.replace(gathering=gathering)
