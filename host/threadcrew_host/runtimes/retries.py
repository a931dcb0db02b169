"""Retries a model server's transient failures with backoff."""

import logging
import random
import re
from asyncio import sleep
from collections.abc import Awaitable, Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import monotonic, time
from typing import TypeVar

from threadcrew.domain.task.outages import LONGEST_BACKOFF_S, TELL_AFTER_S
from threadcrew_host.runtimes.contract import AgentFailed
from threadcrew_host.steps.step import Step

T = TypeVar("T")

_FIRST_BACKOFF_S = 1.0
_GIVEN_UP_AFTER_S = 18 * 60
"""By default this falls between a task's last reminder and its pause, so the pause can quote the server's error."""

log = logging.getLogger(__name__)


class Unavailable(AgentFailed):
    """The same request may succeed later."""

    def __init__(self, reason: str, retry_after: str = "") -> None:
        super().__init__(reason)
        self.retry_after_s = _seconds(retry_after.strip())


async def with_retries(step: Step, ask: Callable[[], Awaitable[T]]) -> T:
    """Call `ask` until it succeeds, waiting for `Retry-After` or with exponential backoff and jitter."""
    backoff, began = _FIRST_BACKOFF_S, None
    while True:
        try:
            return await ask()
        except Unavailable as error:
            began = monotonic() if began is None else began
            again_at = monotonic() + max(error.retry_after_s, random.uniform(backoff / 2, backoff))
            if again_at > began + _GIVEN_UP_AFTER_S:
                raise
            log.warning("The model server of %s failed, and is asked again: %r", step.entry.bot, step.clean(str(error)))
            if again_at > began + TELL_AFTER_S:
                await sleep(max(began + TELL_AFTER_S - monotonic(), 0))
                step.note_outage(str(error))
            await sleep(max(again_at - monotonic(), 0))
            backoff = min(2 * backoff, LONGEST_BACKOFF_S)


def _seconds(retry_after: str) -> float:
    """Parse `Retry-After`, which is a number of seconds or a date. Anything else counts as 0."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(retry_after).timestamp() - time()
    return 0
