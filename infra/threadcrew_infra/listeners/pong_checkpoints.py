"""Decides, from a socket's pongs, when a listener can store a checkpoint, and when it has had a gap."""

import asyncio
from collections.abc import Awaitable, Callable

from threadcrew_infra.listeners import catch_up_rules

_RETRIED_WITHIN_S = 30
"""A platform's own retries cover a shorter silence, such as that between two sockets."""


class Checkpoints:
    """A pong proves that all earlier events have arrived. A timer would also fire on a machine that has slept."""

    def __init__(self, catch_up: catch_up_rules.CatchUp, read_stored: Callable[[], Awaitable[float]]) -> None:
        self._catch_up, self._read_stored = catch_up, read_stored
        self._alive_at = self._last_at = 0.0
        self._has_gap = False
        self._is_due = asyncio.Event()

    def note_pong(self, at: float) -> None:
        was_away, self._alive_at = at > self._alive_at + _RETRIED_WITHIN_S, at
        self._has_gap |= was_away
        if was_away or at >= self._last_at + catch_up_rules.CHECKPOINT_EVERY_S:
            self._last_at = at
            self._is_due.set()

    def note_unstored_event(self) -> None:
        """Count an unstored event as a gap, since the platform may stop retrying before the ingress is back."""
        self._has_gap = True

    async def run(self) -> None:
        while await self._is_due.wait():
            self._is_due.clear()
            at, has_gap, self._has_gap = self._alive_at, self._has_gap, False
            if has_gap:
                self._catch_up.after_gap(await self._read_stored(), at)
            self._catch_up.reach(at)
