"""The rules for reading what was said while no listener ran, on a platform that does not send it again.

The stack keeps each app's last checkpoint. After a gap, a listener passes on what was said since then, and stores no
checkpoint before it has.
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
"""The platform's clock and ours may differ, and an event may be on its way. The ingress drops what it has already."""

Backlog = Callable[[], Awaitable[bool]]
"""Passes on what was missed, and returns whether that was all. The next call goes on with the rest."""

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

    def after_gap(self, heard_until: float, now: float) -> None:
        """`heard_until` is the stored checkpoint. An app's first listener has none, and has missed nothing before."""
        heard_until, self._began_at = heard_until or self._began_at, self._began_at or now
        since = max(heard_until - _OVERLAP_S, now - _LOOKS_BACK_S)
        self._backlog = self._backlog_since(since) if heard_until else None
        if 0 < heard_until < since:
            log.error("Events are lost, because nothing listened to %s for over a week.", self._title)

    def reach(self, checkpoint: float) -> None:
        """The live events up to this time are stored. It counts only once `after_gap` has said what was missed."""
        if self._began_at:
            self._held = checkpoint
            self._has_checkpoint.set()

    async def run(self) -> None:
        """Runs beside the live events, so as not to hold them up. What fails is tried again at the next checkpoint."""
        while await self._has_checkpoint.wait():
            self._has_checkpoint.clear()
            if (backlog := self._backlog) and await backlog() and backlog is self._backlog:
                self._backlog = None
            if self._backlog is None:
                await self._store(self._held)
