"""Actions that wait for a time. They are lost with the process, like any signal."""

import heapq
import threading
import time
import uuid
from collections.abc import Callable

Action = Callable[[], None]


class ThreadTimers:
    def __init__(self, run: Callable[[Action], None]) -> None:
        """`run` hands an action to another thread."""
        self._run = run
        self._times: list[tuple[float, str]] = []
        self._actions: dict[str, Action] = {}
        self._changed = threading.Condition()
        threading.Thread(target=self._keep_time, name="timers", daemon=True).start()

    def after(self, seconds: float, action: Action) -> str:
        self._actions[key := uuid.uuid4().hex] = action
        with self._changed:
            heapq.heappush(self._times, (time.monotonic() + seconds, key))
            if self._times[0][1] == key:
                self._changed.notify()
        return key

    def cancel(self, key: str) -> bool:
        return self._actions.pop(key, None) is not None

    def _keep_time(self) -> None:
        while True:
            with self._changed:
                while not self._times or self._times[0][0] > time.monotonic():
                    self._changed.wait(self._times[0][0] - time.monotonic() if self._times else None)
                _, key = heapq.heappop(self._times)
            if action := self._actions.pop(key, None):
                self._run(action)
