"""Runs a transaction until it commits."""

from collections.abc import Callable
from typing import TypeVar

from threadcrew.deployment import Deployment
from threadcrew.domain.task.effects import Change, Signal
from threadcrew.domain.task.task import Task
from threadcrew.store import retrying
from threadcrew.tasks.transaction import Transaction

T = TypeVar("T")


def commit(deployment: Deployment, work: Callable[[Transaction], T]) -> tuple[T, list[Signal]]:
    """`work` may run several times, so it must act only through its transaction."""

    def once() -> tuple[T, list[Signal]]:
        transaction = Transaction(deployment)
        return work(transaction), transaction.commit()

    return retrying(once)


def commit_and_send(deployment: Deployment, work: Callable[[Transaction], T]) -> T:
    """Commits `work`, sends its signals, and returns its result."""
    result, signals = commit(deployment, work)
    deployment.send(signals)
    return result


def transition(deployment: Deployment, task_id: str, rule: Callable[[Task, Transaction], Change]) -> Task | None:
    """Applies one rule to one task. Returns the task as it is afterwards, or None if there is no such task."""

    def work(transaction: Transaction) -> Task | None:
        task = transaction.task(task_id)
        return transaction.apply(rule(task, transaction)) if task else None

    return commit_and_send(deployment, work)
