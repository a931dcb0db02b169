"""The model function's start of a task that has no execution. `domain/task/direct.py` has the rules."""

from threadcrew.app.dispatch import dispatch
from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit
from threadcrew.domain.messages import bursts
from threadcrew.domain.task import direct, lifecycle
from threadcrew.domain.task.effects import Change, Dispatch, StartInWorker, change
from threadcrew.domain.task.task import State, Task
from threadcrew.log import log
from threadcrew.tasks.commits import commit_and_send, transition
from threadcrew.tasks.transaction import Transaction


class _NotPlain(Exception):
    """Abandons a transaction that would do more than dispatch an attempt to the model function."""


def claim(deployment: Deployment, start: StartInWorker) -> Task | None:
    """Dispatches the first attempt and takes its lease, in one transaction. Only one delivery gets the task."""

    def work(transaction: Transaction) -> Task | float | None:
        """Returns the claimed task, or how long it is still held for the rest of a burst."""
        task = transaction.task(start.task)
        if task is None or not _is_unbegun(task, start):
            return None
        if bursts.is_held(task, transaction.now):
            return task.held_until - transaction.now
        return transaction.apply(_claimed(_dispatched(transaction, task), transaction))

    try:
        while isinstance(outcome := commit_and_send(deployment, work), float):
            deployment.sleep(outcome)
    except _NotPlain:
        transition(deployment, start.task, lambda task, _: direct.hand_on(task))
        outcome = None
    if outcome is None:
        log.info("start not wanted", task=start.task)
    return outcome


def _dispatched(transaction: Transaction, task: Task) -> Change:
    """Dispatches as an execution would. A pause, a refusal and a step for a host are beyond this function's rights."""
    now, limits = transaction.now, transaction.limits
    if task.state is not State.RUNNING or not direct.is_plain(task) or direct.is_slow(task, now, limits):
        raise _NotPlain
    with transaction.store.expecting_dispatch(task):
        sent = lifecycle.pause_at_budget(task, limits) or dispatch(transaction, task)
    if [each for each in sent.effects if not isinstance(each, Audit)] != [Dispatch(task.id, sent.task.attempts)]:
        raise _NotPlain
    return sent


def _claimed(sent: Change, transaction: Transaction) -> Change:
    """Takes the lease at once, so that no `Dispatch` is sent."""
    kept = change(sent.task, *(each for each in sent.effects if not isinstance(each, Dispatch)))
    return kept.then(lambda task: lifecycle.claim(task, task.attempts, transaction.now, transaction.limits))


def _is_unbegun(task: Task, start: StartInWorker) -> bool:
    return task.is_direct and task.active and task.run == start.run and not task.attempts
