"""A bounded number of threads, which exist only while there is work."""

import threading
from collections import deque
from collections.abc import Callable, Hashable

from threadcrew.log import log

Work = Callable[[], object]

_IDLE_S = 10


class Workers:
    """A thread pool with lanes. Each lane runs its jobs in order, and ignores a job that it has already queued."""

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
        """Queues a job. A job without a lane gets a lane of its own."""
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
        except RuntimeError:  # the system is out of threads; an existing one will take the job
            with self._lock:
                self._threads -= 1

    def stop(self, within_s: float) -> None:
        """Starts no more jobs, and waits up to `within_s` for the running ones."""
        with self._lock:
            self._is_stopped = True
            self._has_rest.wait_for(lambda: not self._busy, within_s)

    def _serve(self) -> None:
        while taken := self._take():
            lane, work = taken
            try:
                work()
            except Exception:  # guarantee 4: the record is still due, so the sweeper retries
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
