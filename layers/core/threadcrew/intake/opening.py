"""Opens a task. Every source in `domain/task/sources.py` starts its tasks here."""

from functools import partial

from threadcrew.domain.audit import Audit
from threadcrew.domain.messages.message import Envelope, Message
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.sources import source_of
from threadcrew.store import Batch
from threadcrew.tasks.transaction import Transaction


def open_task(transaction: Transaction, message: Message, opening: Change, route: str, audit: Audit) -> None:
    """Stores a new task with its envelope, whose id is the idempotency key (guarantee 2).

    `opening` is the task, started or refused, with its first effects. `audit` is the first event of its timeline.
    """
    task = opening.task.replace(route=route)
    envelope = Envelope.of(task.id, message, task.bots, route)
    write = Batch.put_envelope if source_of(route).answers_repeats else Batch.add_envelope
    transaction.also(partial(write, envelope=envelope))
    transaction.apply(change(task, audit, *opening.effects))
