"""How a function runs one attempt: it claims it, keeps its lease while the work lasts, and hands in the result."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from threadcrew.deployment import Deployment
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task import lifecycle
from threadcrew.domain.task.attempt_results import Result
from threadcrew.domain.task.task import Task
from threadcrew.log import log
from threadcrew.tasks.commits import commit_and_send, transition
from threadcrew.tasks.transaction import Transaction

_TIME_TO_HAND_IN_S = 15


def claim(deployment: Deployment, task_id: str, attempt: int) -> Task | None:
    """Takes the attempt's lease. Lambda may deliver an event twice, and only one delivery gets the task."""

    def work(transaction: Transaction) -> Task | None:
        task = transaction.task(task_id)
        claimed = task and transaction.apply(lifecycle.claim(task, attempt, transaction.now, transaction.limits))
        return claimed if claimed != task else None

    if (task := commit_and_send(deployment, work)) is None:
        log.info("attempt not wanted", task=task_id, attempt=attempt)
    return task


async def see_through(
    deployment: Deployment,
    task: Task,
    work: Coroutine[Any, Any, Result],
    seconds_left: Callable[[], float],
    too_slow: Phrase,
    tokens: Callable[[], int] = lambda: 0,
) -> None:
    """Runs the work, renews its lease and stores its result. It cancels the work if the attempt is withdrawn."""
    running, result = asyncio.create_task(work), Result(error=too_slow)
    try:
        while (patience := seconds_left() - _TIME_TO_HAND_IN_S) > 0:
            await asyncio.wait([running], timeout=min(deployment.settings.limits.lease_s / 3, patience))
            if running.done():
                result = running.result()
                break
            if not _renew(deployment, task):
                return log.info("attempt abandoned", task=task.id, attempt=task.attempts)
    except Exception as error:
        log.exception("attempt failed", task=task.id, attempt=task.attempts)
        result = Result(error=phrase("reason.internal", detail=type(error).__name__))
    finally:
        running.cancel()
        await asyncio.wait([running], timeout=1)
    result = result.replace(tokens=max(result.tokens, tokens()))
    transition(deployment, task.id, lambda stored, tx: lifecycle.finish(stored, task.attempts, result, tx.now))
    return None


def _renew(deployment: Deployment, claimed: Task) -> bool:
    number = claimed.attempts
    try:
        task = transition(deployment, claimed.id, lambda task, tx: lifecycle.renew(task, number, tx.now, tx.limits))
    except Exception:
        log.exception("lease not renewed", task=claimed.id, attempt=number)
        return True  # it lasts three renewals
    return task is not None and lifecycle.holds(task, number)
