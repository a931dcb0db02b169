"""Waits out a provider's outage. The task holds the backoff, so no function runs meanwhile."""

import zlib
from math import inf

from threadcrew.domain.audit import Audit
from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import Limits
from threadcrew.domain.task.attempt_results import Outage
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.task import Task

TELL_AFTER_S = 15
LONGEST_BACKOFF_S = 30


def back_off(task: Task, outage: Outage, reason: Phrase, now: float, limits: Limits) -> Change:
    """Schedules another attempt. It does not count as a failure, so only the last reminder ends the retries.

    The backoff begins afresh only if the step has stored some progress since it last failed.
    """
    last, saves = task.outage or outage, task.tooling.saves if task.tooling else 0
    same = last if last.saves == saves else outage
    outage = outage.replace(since=same.since, tries=same.tries + 1, saves=saves, is_told=last.is_told)
    wait_s = max(outage.retry_after_s, _backoff_s(task, outage.tries, limits))
    waiting = task.replace(attempt=None, outage=outage, reason=reason, retry_at=now + wait_s)
    return change(waiting, Audit("retried", bot=task.bot, attempt=task.attempts, reason=reason.key))


def tell_at(task: Task) -> float:
    """When the thread hears of the outage. Never while an attempt is under way, since that may be answering."""
    outage = task.outage
    return outage.since + TELL_AFTER_S if outage and not (outage.is_told or task.attempt) else inf


def tell(task: Task, now: float) -> Change:
    if not (task.active and task.outage and tell_at(task) <= now):
        return change(task)
    notice = Notice(phrase("task.outage", task=task.id, reason=task.reason or ""))
    return change(task.replace(outage=task.outage.replace(is_told=True)), notice)


def _backoff_s(task: Task, tries: int, limits: Limits) -> float:
    """Exponential backoff. The jitter comes from the task's id, which keeps the rule pure and tasks apart."""
    longest_s = min(max(limits.retry_delay_s, 1) << min(tries, 10), LONGEST_BACKOFF_S)
    jitter = zlib.crc32(f"{task.id}:{tries}".encode()) / 2**32
    return longest_s * (1 + jitter) / 2
