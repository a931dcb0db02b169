"""`stop`, `continue` and a schedule's commands, where their words could also be meant for a colleague or a bot."""

from threadcrew.domain.commands import parse_bare
from threadcrew.domain.installations import Installation
from threadcrew.domain.messages import Message
from threadcrew.domain.results import Command
from threadcrew.domain.tasks import State, Task
from threadcrew.intake import admission
from threadcrew.tasks.transaction import Transaction


def fitting(transaction: Transaction, installation: Installation, message: Message, words: str) -> Command | None:
    """The command that these words of the message are, if its author has a task or a schedule here that it fits."""
    command = None if message.attachments or message.forwards else parse_bare(words)
    if command is None:
        return None
    fits = _fits_a_schedule if command.verb.startswith("schedules") else _fits_a_task
    return command if fits(transaction, installation, message, command) else None


def _fits_a_schedule(transaction: Transaction, installation: Installation, message: Message, command: Command) -> bool:
    from threadcrew.tasks import schedules  # calendars and time zones would slow every cold start

    room = schedules.room_of(admission.scope_of(transaction, installation, message.address), message.address)
    here = transaction.store.schedules.in_room(room)
    if command.text:
        return any(each.id == command.text.lower() and each.obeys(message.author) for each in here)
    return not message.quote and any(each.author.id == message.author.id for each in here)


def _fits_a_task(transaction: Transaction, _installation: Installation, message: Message, command: Command) -> bool:
    unfinished = transaction.store.unfinished_in_room(message.address)
    candidates = [task for task in unfinished if command.verb == "stop" or task.state is State.PAUSED]
    if command.task:
        return any(task.id == command.task and task.obeys(message.author) for task in candidates)
    return any(task.author.id == message.author.id and _is_meant(task, message) for task in candidates)


def _is_meant(task: Task, message: Message) -> bool:
    """Without an id it means an earlier task of this conversation, and a reply to anyone else means that person."""
    address, quote = message.address, message.quote
    if quote and quote.message_id and not task.was_asked_by(quote.message_id):
        return False
    top_level = address.but(thread="") if address.thread == message.id else address  # on Slack it opens a thread
    return task.is_at(top_level) and task.order < message.order
