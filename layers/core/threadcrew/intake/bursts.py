"""Finds the task that a message belongs to, if it is a later message of a burst."""

from threadcrew.domain.messages import bursts
from threadcrew.domain.messages.albums import Album
from threadcrew.domain.messages.message import Message
from threadcrew.domain.messages.routing import leading_names
from threadcrew.domain.task import steering
from threadcrew.domain.task.task import Task
from threadcrew.intake.admission import Route
from threadcrew.platforms import PLATFORMS
from threadcrew.tasks.transaction import Transaction

_SPLIT_FROM_CHARS = 3_500
"""A client splits a paste at 4,096 characters, or at the last line break before that."""


def continued_by(transaction: Transaction, message: Message, album: Album | None) -> Task | None:
    """Returns the task that waits for this message as the rest of a split paste or an album.

    Such a message has no mention. After a split, it may even begin like a bot's name.
    """
    if not PLATFORMS[message.address.platform].splits_within_s or (album and album.has(message)):
        return None
    task = _last_task(transaction, message) or _at_a_host(transaction, message)
    if task is None or not (bursts.is_open(task) or (album and bursts.is_fetching(task))):
        return None
    earlier = transaction.store.tasks.messages_of(task)
    if album and any(map(album.has, earlier)):
        return task
    if not (bursts.is_held(task, transaction.now) or message.sent_at == earlier[-1].sent_at):  # or we were slow
        return None
    is_rest = not leading_names(message.text)[0] or len(earlier[-1].text) >= _SPLIT_FROM_CHARS
    return task if is_rest else None


def waiting_for(transaction: Transaction, message: Message, route: Route) -> Task | None:
    """Returns the author's latest task in this conversation, if it is for the same bots and has not begun."""
    task = _last_task(transaction, message) or (_at_a_host(transaction, message) if route.host else None)
    if task is None or not bursts.is_open(task) or task.bots != route.bots or task.plan or route.plan:
        return None
    return task if _can_take(transaction, task, message) else None


def last_hint(transaction: Transaction, message: Message, route: Route, steered: Task) -> Task | None:
    """Returns the last hint to a task, if that has not taken it and the message can join it."""
    hint = transaction.task(steered.features.hints[-1].id) if steered.features.hints else None
    if hint is None or (hint.address, hint.author.id, hint.bots) != (message.address, message.author.id, route.bots):
        return None
    if not (bursts.is_open(hint) and _can_take(transaction, hint, message)):
        return None
    from threadcrew.tasks import hints  # a plain request's cold start does without it

    between = hints.last_on_its_way(transaction, message.address, message.author.id, message.order)
    return None if between and between.order > hint.order else hint


def has_capacity(transaction: Transaction, task: Task, message: Message) -> bool:
    return bursts.has_capacity(task, [*transaction.store.tasks.messages_of(task), message])


def held_until(message: Message, now: float) -> float:
    wait_s = PLATFORMS[message.address.platform].splits_within_s
    return now + wait_s if wait_s else 0


def _can_take(transaction: Transaction, task: Task, message: Message) -> bool:
    """An answer that its step is going on with cannot wait for files, so a message with files is a hint of its own."""
    holds_an_answer_back = message.all_attachments and steering.is_offered_answer(task)
    return not holds_an_answer_back and has_capacity(transaction, task, message)


def _last_task(transaction: Transaction, message: Message) -> Task | None:
    last = transaction.conversation(message.address.conversation).last_task_of(message.author.id)
    return transaction.task(last) if last else None


def _at_a_host(transaction: Transaction, message: Message) -> Task | None:
    """Finds the author's latest task outside the conversation's queue, which a task leaves when it goes to a host."""
    if transaction.conversation(message.address.conversation).partner is None:
        return None
    unfinished = transaction.store.tasks.unfinished_in_room(message.address)
    own = [task for task in unfinished if (task.address, task.author.id) == (message.address, message.author.id)]
    return transaction.rely_on(own[-1]) if own else None
