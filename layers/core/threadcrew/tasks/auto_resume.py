"""Continues the tasks that were paused for a model's configuration or at a cap, once that has changed."""

from collections.abc import Callable
from functools import partial

from threadcrew.deployment import Deployment
from threadcrew.domain import caps
from threadcrew.domain.audit import SYSTEM
from threadcrew.domain.messages.message import Author
from threadcrew.domain.task import basic_rules, user_actions
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.task import State, Task
from threadcrew.tasks import ledger
from threadcrew.tasks.commits import transition
from threadcrew.tasks.transaction import Transaction

_WATCH_S = 600


def resume_mended(deployment: Deployment, has_time: Callable[[], bool] = lambda: True) -> None:
    """`threadcrew apply` calls this. So does the sweeper for ten minutes more, for tasks that were just pausing."""
    changed_at = deployment.store.models_changed_at()
    if deployment.clock() > changed_at + _WATCH_S:
        return
    for task in deployment.store.tasks.unfinished():
        if not has_time():
            return
        if _can_resume(deployment, task, changed_at):
            transition(deployment, task.id, partial(_resume, deployment, changed_at))


def _resume(deployment: Deployment, changed_at: float, task: Task, transaction: Transaction) -> Change:
    """A task that has reached two caps stays paused, and names the one that still holds."""
    if not _can_resume(deployment, task, changed_at):
        return change(task)
    if task.misconfiguration is None and (why := ledger.reached_cap(deployment, ledger.payer(task))):
        return basic_rules.pause(task, why)
    return user_actions.resume(task, Author(SYSTEM, SYSTEM), transaction.now)


def _can_resume(deployment: Deployment, task: Task, changed_at: float) -> bool:
    if task.state is State.PAUSED and caps.was_raised(task.reason, ledger.payer(task), deployment.settings.limits):
        return True
    return task.misconfiguration is not None and task.misconfiguration.models_changed_at != changed_at
