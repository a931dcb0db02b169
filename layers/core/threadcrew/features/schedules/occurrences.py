"""Receives a schedule's occurrence as a request of its author's, with the permissions that they have now.

Its words go to a bot, whatever they are: they are no command, and answer no open question.
"""

from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit
from threadcrew.domain.messages.lines import Line
from threadcrew.domain.messages.message import Author, Envelope, Message
from threadcrew.domain.messages.posts import Echo
from threadcrew.domain.people.installations import Installation
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.schedules import timetable_text as showing
from threadcrew.domain.schedules import timetables
from threadcrew.domain.schedules.schedule import Schedule
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task.basic_rules import refuse
from threadcrew.domain.task.effects import Change, Start, change
from threadcrew.domain.task.task import State, Task, task_id
from threadcrew.features.schedules import operations
from threadcrew.intake import admission, authorization
from threadcrew.log import log
from threadcrew.platforms import PLATFORMS
from threadcrew.store import DuplicateWrite
from threadcrew.tasks.commits import commit
from threadcrew.tasks.transaction import Transaction

_LATE_AFTER_S = 300
_MOST_DOUBTS = 10
_LONGEST_ECHO = 300


def receive(deployment: Deployment, schedule_id: str) -> None:
    """Safe to repeat. While the last run is unfinished, the occurrence stays due."""

    def work(transaction: Transaction) -> None:
        schedule = transaction.store.schedules.get(schedule_id)
        if schedule and schedule.has_come(transaction.now) and schedule.run is None:
            _decide(deployment, transaction, schedule)

    try:
        deployment.send(commit(deployment, work)[1])
    except DuplicateWrite:
        log.info("heard again", schedule=schedule_id)


def _decide(deployment: Deployment, transaction: Transaction, schedule: Schedule) -> None:
    installation = transaction.installation(schedule.address)
    if installation is None:
        return operations.suspend(transaction, schedule, phrase("reason.uninstalled"))
    if why := schedule.given(transaction.store.bots.cards_named(schedule.timetable.bots)).reason:
        return operations.suspend(transaction, schedule, why)
    message = _message(deployment, installation, schedule, transaction.now)
    found = authorization.of_absent_author(deployment, installation, message)
    if found is None:
        return operations.suspend(transaction, schedule, phrase("reason.left_room"))
    if found.objection and not found.failure:
        return operations.suspend(transaction, schedule, phrase("reason.removed"))
    if found.objection and schedule.doubts < _MOST_DOUBTS:
        return operations.save(transaction, schedule.replace(doubts=schedule.doubts + 1))
    message, now = message.replace(author=found.author), transaction.now
    if (
        transaction.store.tasks.get(task_id(message)) is None
    ):  # an export can hold a run, and its schedule from before it
        _open(transaction, schedule, message, _admitted(transaction, installation, message, found.objection))
    next_at = timetables.next_after(schedule.timetable, now)
    bot_ids = operations.bot_ids(transaction.store, schedule.timetable)
    return operations.save(transaction, schedule.knowing(bot_ids).started(task_id(message), now, next_at))


def _message(deployment: Deployment, installation: Installation, schedule: Schedule, now: float) -> Message:
    """Guarantee 2: its identity is the occurrence. It takes its place among the room's messages as of now."""
    address, timetable = schedule.address, schedule.timetable
    key, id_ = f"schedule:{schedule.id}:{schedule.next_at:.0f}", deployment.lookups(installation).id_at(now)
    earlier = (line.order.partition("+")[0] for line in deployment.store.history.recent(address) if line.order)
    order = id_.zfill(20) if id_ else f"{max(earlier, default='')}+{now:.0f}"
    author = Author(schedule.author.id, schedule.author.name, time_zone=schedule.author.time_zone)
    return Message(key, id_, address, author, timetable.request, now, order, bots=timetable.bots or (CONCIERGE,))


def _admitted(
    transaction: Transaction, installation: Installation, message: Message, objection: Phrase | None
) -> Change:
    """A schedule has one run at a time and an author only so many schedules, so no limit on waiting is needed."""
    scope = admission.scope_of(transaction, installation, message.address)
    task = Task.of(message, scope, (), State.DONE, transaction.now)
    if objection:
        return refuse(task, objection)
    try:
        route = admission.route(transaction, message, scope, None, was_asked=False)
    except Refusal as refusal:
        return refuse(task, refusal.why)
    task = admission.with_needs(
        transaction, message, Task.of(message, scope, route.bots, State.WAITING, transaction.now)
    )
    line = Line.of(message).replace(id="")
    transaction.also(lambda batch: batch.put_line(message.address, line.replace(stamp=batch.stamp(task.id))))
    return change(task.replace(has_gap=PLATFORMS[message.address.platform].has_history), Start(task.id, task.run))


def _open(transaction: Transaction, schedule: Schedule, message: Message, admitted: Change) -> None:
    task = admitted.task.replace(route="schedule", schedule=schedule.id, request_id=message.key, echoed=True)
    envelope = Envelope.of(task.id, message, tuple(step.bot for step in task.steps), task.route)
    transaction.also(lambda batch: batch.add_envelope(envelope))
    transaction.also(lambda batch: batch.count_request(message))
    received = Audit("received", reason=f"schedule:{schedule.id}")
    transaction.apply(change(task, received, Echo(_echo(schedule, message)), *admitted.effects))


def _echo(schedule: Schedule, message: Message) -> Phrase:
    due, request = schedule.next_at or message.sent_at, showing.request(schedule.timetable, _LONGEST_ECHO)
    key = "schedule.late_run" if message.sent_at - due > _LATE_AFTER_S else "schedule.run"
    when = showing.moment(schedule.timetable, due)
    return phrase(key, id=schedule.id, author=message.author.name, request=request, due=when)
