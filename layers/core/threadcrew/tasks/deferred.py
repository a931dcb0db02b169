"""Shows deferred requests to `status` and `stop`, each as the task that it would become."""

from collections.abc import Collection
from functools import partial

from threadcrew.domain.audit import Audit
from threadcrew.domain.messages.deferred import Deferred, DeferredQueue
from threadcrew.domain.messages.message import Address, Envelope
from threadcrew.domain.task.effects import change
from threadcrew.domain.task.task import State, Task
from threadcrew.platforms import PLATFORMS
from threadcrew.store import Batch, Conflict
from threadcrew.tasks.transaction import Transaction


def as_task(transaction: Transaction, deferred: Deferred) -> Task:
    return deferred.as_task(transaction.now, PLATFORMS[deferred.message.address.platform].press_lasts_s)


def requests_in(transaction: Transaction, asker: Task) -> list[Task]:
    """Returns the deferred requests in a command's room, except those in the command's own queue.

    Call this before reading the room's tasks, or a request that becomes a task in between is missed.
    """
    queues = [queue for queue in transaction.store.deferred.in_room(asker.address) if not queue.get(asker.id)]
    waiting = [each for queue in queues for each in queue.messages if each.is_request]
    begun = {task.id for task in transaction.store.tasks.many(each.id for each in waiting)}
    return [as_task(transaction, each) for each in waiting if each.id not in begun]


def stop(transaction: Transaction, room: Address, ids: Collection[str], actor: str) -> list[Task]:
    stopped = []
    for queue in transaction.store.deferred.in_room(room) if ids else ():
        if meant := [each for each in queue.messages if each.id in ids]:
            put(transaction, queue.without(*ids))
            stopped += [end(transaction, each, Audit("stopped", actor=actor)) for each in meant]
    if len(stopped) < len(ids):
        raise Conflict  # one has become a task since it was read
    return stopped


def end(transaction: Transaction, deferred: Deferred, why: Audit) -> Task:
    """Stores a deferred message as a stopped task without its text, so that a later delivery is a duplicate."""
    task = as_task(transaction, deferred).replace(state=State.STOPPED)
    envelope = Envelope.of(task.id, deferred.message.without_content(), (), task.route)
    transaction.also(partial(Batch.put_envelope, envelope=envelope))
    return transaction.apply(change(task, Audit("received", actor=task.author.id), why))


def put(transaction: Transaction, queue: DeferredQueue) -> None:
    transaction.also(partial(Batch.put_deferred, queue=queue))
