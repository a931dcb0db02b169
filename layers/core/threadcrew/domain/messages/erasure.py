"""Pure rules that take a deleted message's words out of other records."""

import hashlib
from collections.abc import Collection, Sequence

from threadcrew.domain.builds.project import contract_of
from threadcrew.domain.hosts.host import awaits_host
from threadcrew.domain.messages import bursts
from threadcrew.domain.messages.message import Envelope, Message, Quote
from threadcrew.domain.messages.posts import Notice, Retraction
from threadcrew.domain.messages.routing import is_empty
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task import redo, user_actions
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.task import State, Task


def with_message(envelope: Envelope, message: Message) -> Envelope:
    """Replaces an envelope's message, and its hash too, since a short text can be guessed from its hash."""
    return Envelope.of(envelope.task, message, envelope.target, envelope.route).replace(joins=envelope.joins)


def quotations_of(message_id: str, quotations: Sequence[Quote]) -> tuple[Quote, ...]:
    return tuple(quote for quote in quotations if quote.message_id == message_id)


def without_quotations(message: Message, message_id: str) -> Message:
    """A forward's files may be among the message's own attachments, and go with the forward."""
    gone = quotations_of(message_id, message.quotations)
    files = {file for quote in gone for file in quote.attachments}
    return message.replace(
        quote=None if message.quote in gone else message.quote,
        forwards=tuple(quote for quote in message.forwards if quote not in gone),
        attachments=tuple(file for file in message.attachments if file not in files),
    )


def lose_message(task: Task, message_id: str, rest: Sequence[Message]) -> Change:
    """Handles the deletion of a task's own message. Only a burst that no bot has begun goes on, with the `rest`."""
    if not task.unfinished or message_id in task.deleted:
        return change(task)
    task = task.replace(deleted=(*task.deleted, message_id))
    if all(map(is_empty, rest)):
        return user_actions.withdraw(task)
    if bursts.is_open(task):
        return take_back(task)
    told = Notice(phrase("task.cut_off", task=task.id, reason=phrase("reason.part_deleted")))
    return change(task, told).then(user_actions.withdraw)


def lose_hint(task: Task, message_id: str) -> Task:
    """Notes the deletion of a hint. The task goes on, and each step that ends then loses its calls' arguments."""
    is_news = task.unfinished and message_id not in task.deleted
    return task.replace(deleted=(*task.deleted, message_id)) if is_news else task


def lose_quotation(task: Task, rest: Sequence[Message]) -> Change:
    """A message that the task's request quotes was deleted. The task goes on if the `rest` still asks something."""
    if redo.has_lost_request(task, rest):
        return user_actions.cut_off(task, phrase("reason.redone_request_deleted"))
    return user_actions.withdraw(task) if all(map(is_empty, rest)) else take_back(task)


def take_back(task: Task) -> Change:
    """Takes unclaimed work out of its host's mailbox, so that the next attempt builds it from what is stored now."""
    if not (awaits_host(task) and task.placement):
        return change(task)
    return bursts.without_attempt(task.replace(taken_back=task.attempts) if bursts.is_open(task) else task)


def without_files(task: Task, files: Collection[str]) -> Task:
    kept = tuple(file for file in task.files if file.id not in files)
    return task.replace(files=kept, opened=tuple(id_ for id_ in task.opened if id_ not in files))


def without_words_of(task: Task, message_id: str, files: Collection[str], names: Collection[str]) -> Task:
    """Takes out what the task has copied from a message. An ended task also loses what models have drafted from it."""
    task = without_files(task, files).replace(
        spoken=tuple(each for each in task.spoken if each.message_id != message_id),
        missing=tuple(each for each in task.missing if each.name not in names),
    )
    if task.unfinished:
        return task
    task = task.replace(features=task.features.replace(hand_overs=task.features.hand_overs.replace(done="")))
    steps = tuple(step.replace(duty="") for step in task.steps)
    plan = task.plan and task.plan.replace(
        goal="", bounds="", topic="", steps=tuple(step.replace(duty="") for step in task.plan.steps)
    )
    delivered = task.suggestion if task.state is State.DONE and contract_of(task) else None
    hints = tuple(hint.replace(question="", choice="") for hint in task.features.hints)
    task = task.replace(features=task.features.replace(hints=hints))
    task = task.replace(steps=steps, plan=plan, suggestion=delivered, edit="", exchange=())
    return task.replace(sent_back=None, built=None, reason=None, missing=())


def retract_transcripts(task: Task) -> Change:
    """Deletes our posts of what was heard in the task's audio."""
    return change(task.replace(heard_in=()), *map(Retraction, task.heard_in))


def new_answer(before: Task, after: Task) -> str:
    """The digest of the words that the author has just given the task's drafter. Empty if there are none."""
    if len(after.exchange) > len(before.exchange):
        return _digest(after.exchange[-1][1])
    return _digest(after.edit) if after.edit not in ("", before.edit) else ""


def without_answer(task: Task, digest: str) -> Task:
    exchange = tuple((asked, "" if _digest(answer) == digest else answer) for asked, answer in task.exchange)
    return task.replace(edit="" if _digest(task.edit) == digest else task.edit, exchange=exchange)


def _digest(words: str) -> str:
    """Returns a digest that tells a task's answers apart, but is too short to reveal one."""
    return hashlib.sha256(words.encode()).hexdigest()[:4]
