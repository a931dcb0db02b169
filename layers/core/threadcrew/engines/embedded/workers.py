"""A bounded number of threads, which exist only while there is work."""

import threading
from collections import deque
from collections.abc import Callable, Hashable

from threadcrew.log import log

Work = Callable[[], object]

_IDLE_S = 10


class Workers:
    """Work in one lane is done in order, a piece at a time. A piece that already waits there is not added again."""

    def __init__(self, name: str, most: int) -> None:
        self._name, self._most = name, most
        self._lanes: dict[Hashable, dict[Hashable, Work]] = {}
        self._ready = deque[Hashable]()
        """The lanes that have work, and no thread."""
        self._threads = self._busy = 0
        self._is_stopped = False
        self._lock = threading.Lock()
        self._has_work, self._has_rest = threading.Condition(self._lock), threading.Condition(self._lock)

    def submit(self, work: Work, lane: Hashable = None, name: Hashable = None) -> None:
        """Without a lane, it has one of its own."""
        lane = object() if lane is None else lane
        with self._lock:
            if lane not in self._lanes:
                self._lanes[lane] = {}
                self._ready.append(lane)
            self._lanes[lane].setdefault(name, work)
            self._has_work.notify()
            if self._threads >= min(self._busy + len(self._ready), self._most):
                return
            self._threads += 1
        try:
            threading.Thread(target=self._serve, name=self._name, daemon=True).start()
        except RuntimeError:  # the system allows no more, and the others will come to it
            with self._lock:
                self._threads -= 1

    def stop(self, within_s: float) -> None:
        """Begins no more work, and waits that long for what has begun."""
        with self._lock:
            self._is_stopped = True
            self._has_rest.wait_for(lambda: not self._busy, within_s)

    def _serve(self) -> None:
        while taken := self._take():
            lane, work = taken
            try:
                work()
            except Exception:  # guarantee 4: its record is still due
                log.exception("work failed", function=self._name)
            with self._lock:
                self._busy -= 1
                self._has_rest.notify_all()
                if self._lanes[lane]:
                    self._ready.append(lane)
                else:
                    del self._lanes[lane]

    def _take(self) -> tuple[Hashable, Work] | None:
        with self._lock:
            if not self._has_work.wait_for(lambda: self._ready and not self._is_stopped, _IDLE_S):
                self._threads -= 1
                return None
            self._busy += 1
            waiting = self._lanes[lane := self._ready.popleft()]
            return lane, waiting.pop(next(iter(waiting)))
