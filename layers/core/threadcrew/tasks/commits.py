"""Runs a transaction until it commits."""

from collections.abc import Callable
from typing import TypeVar

from threadcrew.deployment import Deployment
from threadcrew.domain.phrases import Refusal
from threadcrew.domain.task.attempt_results import Command
from threadcrew.domain.task.basic_rules import refuse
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


def transition(deployment: Deployment, task_id: str, rule: Callable[[Task, Transaction], Change]) -> Task | None:
    """Applies one rule to one task. Returns the task as it is afterwards, or None if there is no such task."""

    def work(transaction: Transaction) -> Task | None:
        task = transaction.task(task_id)
        return apply(transaction, rule(task, transaction)) if task else None

    task, signals = commit(deployment, work)
    deployment.send(signals)
    return task


def apply(transaction: Transaction, change: Change) -> Task:
    """Also carries out a command among its effects, whether that was typed or the concierge understood it."""
    task = transaction.apply(change)
    for command in (effect for effect in change.effects if isinstance(effect, Command)):
        from threadcrew.tasks.commands.executor import carry_out  # a request's cold start does without all the commands

        try:
            task = transaction.apply(carry_out(transaction, task, command))
        except Refusal as refusal:
            task = transaction.apply(refuse(task, refusal.why))
    return task
