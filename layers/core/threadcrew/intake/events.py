"""The one way in for events. Every source stores its events here before it acknowledges them."""

import secrets
from itertools import takewhile

from threadcrew.domain.audit import Audit
from threadcrew.domain.messages.tombstones import Copy
from threadcrew.domain.task.effects import RunTrigger
from threadcrew.domain.triggers import filters
from threadcrew.domain.triggers.event import Arrival, DueEvent, Event, Outcome, Receipt, event_id
from threadcrew.domain.triggers.excerpts import excerpt
from threadcrew.domain.triggers.trigger import Trigger
from threadcrew.tasks.transaction import Transaction

_SAME_DELIVERY_S = 7 * 24 * 3600
_SAME_BODY_S = 300
_STORM_SPANS_S = 1_800


def receive(transaction: Transaction, trigger: Trigger, arrival: Arrival) -> Event:
    """Stores an event, once by its idempotency key. It writes no record that another event writes."""
    now = transaction.now
    identities = _identities(arrival)
    earlier = {identity: transaction.store.events.receipt(trigger.name, identity) for identity in identities}
    taken = [receipt for receipt in earlier.values() if receipt and now < receipt.until]
    if not all(_may_come_again(transaction, trigger, arrival, receipt) for receipt in taken):
        repeat = Event(trigger.name, event_id(now, secrets.token_hex(6)), now, "duplicate")
        return _add(transaction, repeat)
    outcome, key, reason = judge(trigger, arrival.body)
    if arrival.objection and outcome == "due":
        outcome, reason = "refused", arrival.objection
    suffix = filters.digest(f"{trigger.name}:{identities[0]}")[:12]  # one post can be an event of several triggers
    room = "" if arrival.post else trigger.address.room_key
    event = Event(trigger.name, event_id(now, suffix), now, outcome, key, reason=reason, room=room)
    until = now + (_SAME_DELIVERY_S if arrival.delivery else _SAME_BODY_S)
    for identity, expired in earlier.items():
        _claim(transaction, trigger, identity, Receipt(event.id, until, expired.version if expired else 0))
    if outcome != "refused":
        transaction.also(lambda batch: batch.put_event_body(event, arrival.body))
        if post := arrival.post:
            copy = Copy(post.address, event.id, trigger=trigger.name)
            transaction.also(lambda batch: batch.add_copy(post.address, post.id, copy))
    event = _add(transaction, event)
    if outcome in ("due", "unawaited"):  # the worker offers either to the tasks that wait
        due = DueEvent(event, excerpt(arrival.body), arrival.post, arrival.asker)
        transaction.also(lambda batch: batch.put_due_event(due))
        transaction.signal(RunTrigger(trigger.name))
    return event


def judge(trigger: Trigger, body: str) -> tuple[Outcome, str, str]:
    """Returns the outcome that a new event with this body would be stored with, its key, and any reason."""
    if trigger.state != "active":
        return "refused", "", f"reason.trigger_{trigger.state}"
    data = filters.parsed(body)
    try:
        if not filters.matches(trigger.when, data):
            return "filtered", "", ""
    except filters.FilterFailed:
        return "filtered", "", "reason.filter_failed"
    return "due" if trigger.request else "unawaited", filters.key_of(trigger.key, data), ""


def settle(transaction: Transaction, event: Event, outcome: Outcome, task: str = "", reason: str = "") -> None:
    """Gives a stored event its outcome. The transaction conflicts if another has changed the event."""
    settled = event.replace(outcome=outcome, task=task, reason=reason)
    transaction.also(lambda batch: batch.put_event(settled))
    if event.outcome == "due":
        transaction.also(lambda batch: batch.delete_due_event(event))
    _audit(transaction, settled)


def _identities(arrival: Arrival) -> list[str]:
    """An event is a duplicate if any of these idempotency keys is taken."""
    by_id = [f"id:{arrival.delivery}"] if arrival.delivery else []
    by_body = [f"body:{arrival.digest or arrival.body}"] if arrival.is_body_unique or not by_id else []
    return [filters.digest(each) for each in by_id + by_body]


def _may_come_again(transaction: Transaction, trigger: Trigger, arrival: Arrival, receipt: Receipt) -> bool:
    """Whether a repeat counts as a new event. Only a refused delivery's does, and never a post's."""
    if arrival.post or trigger.state != "active":
        return False
    first = transaction.store.events.get(trigger.name, receipt.event)
    return first is not None and first.outcome == "refused" and first.received_at < transaction.now


def _claim(transaction: Transaction, trigger: Trigger, identity: str, receipt: Receipt) -> None:
    transaction.also(lambda batch: batch.put_receipt(trigger.name, identity, receipt))


def erase(transaction: Transaction, trigger: str, id_: str) -> None:
    """Erases the words of an event whose post has been deleted. If it has no task yet, it gets none."""
    transaction.also(lambda batch: batch.delete_event_body(trigger, id_))
    if (event := transaction.store.events.get(trigger, id_)) is None:
        return
    blank = event.replace(key="")
    if event.outcome == "due" and not event.task:
        settle(transaction, blank, "refused", reason="reason.post_deleted")
        return
    transaction.also(lambda batch: batch.put_event(blank))
    if event.outcome == "due":  # it stands for a storm, whose other events still get their task
        transaction.also(lambda batch: batch.put_due_event(DueEvent(blank.replace(version=blank.version + 1), "")))
    if event.outcome in ("due", "gathered"):
        _erase_from_counts(transaction, event)
        _erase_from_request(transaction, event)


def _erase_from_counts(transaction: Transaction, event: Event) -> None:
    """Removes the event's key from the counts of a storm that is still being gathered."""
    trigger = transaction.store.triggers.get(event.trigger)
    storm = trigger.gathering.storm if trigger else None
    if trigger and storm and storm.task == event.task and event.key in storm.keys and _is_keys_last(transaction, event):
        without = trigger.replace(gathering=trigger.gathering.replace(storm=storm.without_key(event.key)))
        transaction.also(lambda batch: batch.put_trigger(without))


def _is_keys_last(transaction: Transaction, event: Event) -> bool:
    """Whether no other event of its storm has its key."""
    later = transaction.store.events.since(event.trigger, event.received_at - _STORM_SPANS_S)
    near = takewhile(lambda each: each.received_at < event.received_at + _STORM_SPANS_S, later)
    return not any((each.task, each.key) == (event.task, event.key) and each.id != event.id for each in near)


def _is_in_request(transaction: Transaction, event: Event) -> bool:
    """Whether a storm's request has the event's body, or a key that only it has. Without the task, that is assumed."""
    task = transaction.store.tasks.get(event.task)
    if not (task and (firing := task.features.firing)) or event.id in firing.shown:
        return True
    return filters.short_digest(event.key) in firing.counted and _is_keys_last(transaction, event)


def _erase_from_request(transaction: Transaction, event: Event) -> None:
    """Erases the whole quotation of a storm's request if it includes this event, since it is one text."""
    task = event.task
    envelope = transaction.store.tasks.envelopes([task]).get(task)
    if not (envelope and envelope.message.quotations and _is_in_request(transaction, event)):
        return
    message = envelope.message.replace(quote=None, forwards=())
    transaction.also(lambda batch: batch.put_envelope(envelope.replace(message=message)))
    lines = transaction.store.history.since(message.address, message.sent_at)
    if line := next((line for line in lines if line.owner == task and line.forwards), None):
        transaction.amend(message.address, [line.replace(forwards=())])


def _add(transaction: Transaction, event: Event) -> Event:
    transaction.also(lambda batch: batch.put_event(event))
    if event.outcome != "due":
        _audit(transaction, event)
    return event.replace(version=1)


def _audit(transaction: Transaction, event: Event) -> None:
    details = " ".join(filter(None, (event.id, event.task, event.reason)))
    transaction.note(f"trigger:{event.trigger}", Audit(f"event_{event.outcome}", reason=details))
