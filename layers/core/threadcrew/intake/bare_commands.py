"""`stop`, `continue` and a schedule's commands, where their words could also be meant for a colleague or a bot."""

from threadcrew.domain.messages.message import Message
from threadcrew.domain.messages.routing import leading_names
from threadcrew.domain.people.installations import Installation
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task.attempt_results import Command
from threadcrew.domain.task.commands import parse_bare
from threadcrew.domain.task.task import State, Task
from threadcrew.intake import admission
from threadcrew.tasks.transaction import Transaction


def fitting(
    transaction: Transaction, installation: Installation, message: Message, words: str, said_to: str = CONCIERGE
) -> Command | None:
    """Returns the command in `words`, if the author has a task or a schedule here that it could be about.

    A command that is said to another bot than the concierge fits only that bot's tasks.
    """
    command = None if message.attachments or message.forwards else parse_bare(words)
    if command is None:
        return None
    from threadcrew.tasks import kinds  # a request's cold start does without it

    if kind := kinds.COMMANDS.get(command.family):
        scope = admission.scope_of(transaction, installation, message.address)
        return command if kind.fits and kind.fits(transaction.store, scope, message, command) else None
    tasks = _fitted_tasks(transaction, message, command)
    if said_to == CONCIERGE or command.task:
        return command if tasks else None
    its_own = [task for task in tasks if any(step.bot == said_to for step in task.steps)]
    if not its_own:
        return None
    return command if its_own == tasks else command.replace(task=min(its_own, key=lambda task: task.order).id)


def to_a_bot(transaction: Transaction, installation: Installation, message: Message) -> Command | None:
    """Reads a command such as `@writer stop`, which must not wait behind the task that it is about."""
    names, rest = leading_names(message.text, message.bots)
    return fitting(transaction, installation, message, rest, said_to=names[0]) if len(names) == 1 else None


def _fitted_tasks(transaction: Transaction, message: Message, command: Command) -> list[Task]:
    unfinished = transaction.store.tasks.unfinished_in_room(message.address)
    candidates = [task for task in unfinished if command.verb == "stop" or task.state is State.PAUSED]
    if command.task:
        return [task for task in candidates if task.id == command.task and task.obeys(message.author)]
    return [task for task in candidates if task.author.id == message.author.id and _is_meant(task, message)]


def _is_meant(task: Task, message: Message) -> bool:
    """Without an id, a command means an earlier task of its conversation, unless it replies to another message."""
    address, quote = message.address, message.quote
    if quote and quote.message_id and not task.was_asked_by(quote.message_id):
        return False
    top_level = address.replace(thread="") if address.thread == message.id else address  # on Slack it opens a thread
    return task.is_at(top_level) and task.order < message.order
