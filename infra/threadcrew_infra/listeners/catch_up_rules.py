"""Catching up on messages that were sent while no listener ran, on a platform that does not redeliver them.

The stack stores each app's last checkpoint. After a gap, a listener forwards what was said since then, and stores no
new checkpoint until it has.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from threadcrew.domain.messages.posts import Status

CHECKPOINT_EVERY_S = 300.0
ANSWERED = (Status.DONE, Status.FAILED, Status.STOPPED)
"""A message with one of these reactions of ours is skipped, because a restored backup knows nothing of its answer."""

_LOOKS_BACK_S = 7 * 24 * 3600
_OVERLAP_S = 60
"""Allows for clock skew and events in flight. The ingress drops duplicates."""

Backlog = Callable[[], Awaitable[bool]]
"""Forwards missed messages, and returns whether it has finished. The next call resumes."""

log = logging.getLogger(__name__)


class CatchUp:
    def __init__(
        self, title: str, backlog_since: Callable[[float], Backlog], store: Callable[[float], Awaitable[object]]
    ) -> None:
        self._title, self._backlog_since, self._store = title, backlog_since, store
        self._began_at = 0.0
        self._backlog: Backlog | None = None
        self._held = 0.0
        self._has_checkpoint = asyncio.Event()

    def after_gap(self, checkpoint: float, now: float) -> None:
        """Begin catching up from the stored checkpoint. That is 0 for an app's first listener, which skips the past."""
        checkpoint, self._began_at = checkpoint or self._began_at, self._began_at or now
        since = max(checkpoint - _OVERLAP_S, now - _LOOKS_BACK_S)
        self._backlog = self._backlog_since(since) if checkpoint else None
        if 0 < checkpoint < since:
            log.error("Events are lost, because nothing listened to %s for over a week.", self._title)

    def reach(self, checkpoint: float) -> None:
        """Note that live events up to this time are stored. Ignored until `after_gap` has been called."""
        if self._began_at:
            self._held = checkpoint
            self._has_checkpoint.set()

    async def run(self) -> None:
        """Catch up and store checkpoints, without blocking live events. A failure is retried at the next checkpoint."""
        while await self._has_checkpoint.wait():
            self._has_checkpoint.clear()
            if (backlog := self._backlog) and await backlog() and backlog is self._backlog:
                self._backlog = None
            if self._backlog is None:
                await self._store(self._held)
