"""Opens an event's task as a request of the trigger's person, with the permissions that they have now."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from threadcrew.domain.audit import Audit
from threadcrew.domain.connections import personal
from threadcrew.domain.crews.crew import Crew
from threadcrew.domain.messages.message import Address, Message, Quote
from threadcrew.domain.messages.routing import leading_names, names_in
from threadcrew.domain.messages.tombstones import Copy
from threadcrew.domain.people.installations import Installation
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task import quiet
from threadcrew.domain.task.task import Task, task_id
from threadcrew.domain.triggers.event import DueEvent, Event, Firing
from threadcrew.domain.triggers.excerpts import MAX_EXCERPT_CHARS
from threadcrew.domain.triggers.filters import short_digest
from threadcrew.domain.triggers.gathering import RAREST_REPORT_S, Storm
from threadcrew.domain.triggers.trigger import Messages, Trigger
from threadcrew.features.triggers import operations, posts
from threadcrew.intake import authorization, quotations, unattended
from threadcrew.intake.opening import open_task
from threadcrew.prompts.texts import TEXTS
from threadcrew.store import Batch
from threadcrew.tasks import saved_crews
from threadcrew.tasks.transaction import Transaction

_LOOKUPS_FAIL_FOR_S = 600
"""An event's task is refused once the platform has failed for this long to say who its person is."""


class Fired(NamedTuple):
    trigger: Trigger
    """The trigger as it is afterwards, which the caller has to save if it differs."""
    task: str = ""
    refusal: str = ""
    """The key of the reason why there is no task. With neither, the event has to stay due."""


def fire(
    transaction: Transaction,
    trigger: Trigger,
    due: DueEvent,
    *,
    address: Address | None = None,
    echo: Phrase | None = None,
    storm: Storm | None = None,
) -> Fired:
    """Opens the task for an event, or for the storm that `due` stands for. The caller settles the events."""
    address = address or (due.post.address if due.post else trigger.address)
    if trigger.state != "active":
        return Fired(trigger, refusal=f"reason.trigger_{trigger.state}")
    if (installation := transaction.installation(address)) is None:
        return _suspended(transaction, trigger, phrase("reason.uninstalled"))
    message = _message(transaction, installation, trigger, due, address)
    found = authorization.of_absent_author(transaction.deployment, installation, message)
    if why := unattended.lost_access(found):
        return Fired(trigger, refusal=why.key) if due.asker else _suspended(transaction, trigger, why)
    assert found
    gathering_s = RAREST_REPORT_S if storm else 0  # nobody was asked while it gathered
    if found.objection and transaction.now < due.event.received_at + gathering_s + _LOOKUPS_FAIL_FOR_S:
        return Fired(trigger)
    message = message.replace(author=found.author)
    if due.post:
        about = posts.about(transaction, installation, due, message)
        if isinstance(about, posts.NoRequest):
            may_wait = about.may_pass and transaction.now < due.event.received_at + _LOOKUPS_FAIL_FOR_S
            return Fired(trigger, refusal="" if may_wait else about.reason)
        message, due = about, due.replace(text=about.quote.text if about.quote else "")
    if transaction.store.tasks.get(task_id(message)):  # an export can hold a task, and its event from before it
        return Fired(trigger, task_id(message))
    ids = operations.bot_ids(transaction.store, trigger, partial(_crews_seen, transaction, message))
    if why := trigger.replacement_among(ids):
        return _suspended(transaction, trigger, why)._replace(refusal="reason.name_replaced")
    admitted = unattended.admit(transaction, installation, message, found.objection, _echo(trigger, due, echo))
    task = _as_fired(admitted.task, trigger, due, storm)
    if message.quote and (quoted := message.quote.message_id):  # a post's deletion finds its quotation by this record
        copy = Copy(message.address, task.id)
        transaction.also(partial(Batch.add_copy, room=message.address, message_id=quoted, copy=copy))
    audit = Audit("received", reason=f"trigger:{trigger.name}")
    open_task(transaction, message, admitted.replace(task=task), "trigger", audit)
    trigger = trigger.knowing(ids)
    return Fired(trigger if due.asker else trigger.started(task.id, transaction.now), task.id)


def _crews_seen(transaction: Transaction, message: Message, names: set[str]) -> Iterable[Crew]:
    try:
        return saved_crews.visible(transaction.deployment, message.address, message.author, names).values()
    except Refusal:  # routing asks the same, and refuses the task
        return ()


def _under_head(transaction: Transaction, message: Message) -> Message:
    """Quotes the answer that heads its thread, before the event. The thread's own history lacks that answer."""
    root = Quote("", message_id=message.address.thread) if message.address.thread else None
    head, posted = quotations.resolve(transaction.store, message, root)
    return message.replace(quote=head, forwards=message.quotations) if head and posted else message


def _as_fired(task: Task, trigger: Trigger, due: DueEvent, storm: Storm | None) -> Task:
    """Marks a task as the trigger's. A task that answers a post has no echo, and shows its status on that post."""
    named = dict.fromkeys((*names_in(trigger.request), *(task.bots if leading_names(trigger.request)[0] else ())))
    firing = Firing(trigger.name, tuple(named), is_quiet=not (storm or _is_a_question(trigger, due)))
    if storm:
        firing = firing.replace(events=storm.count, shown=storm.readable, counted=tuple(map(short_digest, storm.keys)))
    task = task.replace(request_id=due.post.id) if due.post and not task.echoed else task
    return personal.as_anothers(quiet.with_firing(task, firing))


def _is_a_question(trigger: Trigger, due: DueEvent) -> bool:
    """Whether a person has asked about a post with an emoji. They have quoted it, and are owed an answer."""
    return due.asker is not None and isinstance(trigger.source, Messages) and bool(trigger.source.emoji)


def _echo(trigger: Trigger, due: DueEvent, echo: Phrase | None) -> Phrase | None:
    if echo is None and due.post is None:
        echo = phrase("trigger.run", name=trigger.name)
    if len(due.text) > MAX_EXCERPT_CHARS:
        return phrase("trigger.cut", echo=echo or "", limit=MAX_EXCERPT_CHARS)
    return echo


def task_id_of(trigger: Trigger, event: Event) -> str:
    """The id that `fire` gives the task of an event that is not a post."""
    return task_id(Message(_key(event), "", trigger.address, trigger.author, "", 0, ""))


def _key(event: Event) -> str:
    return f"trigger:{event.trigger}:{event.id}"  # guarantee 2: one task for each event


def _suspended(transaction: Transaction, trigger: Trigger, why: Phrase) -> Fired:
    operations.announce_suspension(transaction, trigger, why)
    return Fired(trigger.suspended(why), refusal=why.key)


def _message(
    transaction: Transaction, installation: Installation, trigger: Trigger, due: DueEvent, address: Address
) -> Message:
    key = _key(due.event)
    blank = unattended.blank_message(transaction.deployment, installation, address, due.asker or trigger.author, key)
    bots = leading_names(trigger.request)[0] or (CONCIERGE,)
    quote = Quote(due.text, TEXTS["triggers"]["source"].format(name=trigger.name))
    quote = quote.replace(is_forward=True, is_event=not _is_a_question(trigger, due))
    message = blank.replace(text=trigger.request, bots=bots, quote=quote)
    return message if due.post else _under_head(transaction, message)
