"""Keeps an outbound adapter within a platform's limit of calls a second, by waiting."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadcrew.platforms.contract import Home


class Pacer:
    """A sliding window of one second for each target, such as a room. A call counts from its end, even if it fails."""

    def __init__(self, calls_per_s: int, home: Home) -> None:
        self._most, self._home = calls_per_s, home
        self._recent: dict[str, list[float]] = {}

    @contextmanager
    def call(self, target: str = "") -> Iterator[None]:
        times = self._recent.get(target, [])
        if len(times) == self._most and (wait_s := times[0] + 1 - self._home.clock()) > 0:
            self._home.sleep(min(wait_s, 1))
        try:
            yield
        finally:
            now = self._home.clock()
            recent = self._recent | {target: [*self._recent.get(target, []), now][-self._most :]}
            self._recent = {each: ends for each, ends in recent.items() if ends[-1] > now - 1}
