"""An event loop in a thread of its own, for asynchronous work in a program of threads."""

import asyncio
import threading
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


class LoopThread:
    """An event loop on which several threads share an asynchronous client. It starts at the first call."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, name=self._name, daemon=True).start()
        return asyncio.run_coroutine_threadsafe(work, self._loop)


@contextmanager
def running(work: Coroutine[Any, Any, object], name: str, close_within_s: float | None = None) -> Iterator[None]:
    """Runs `work` in a thread of its own, and cancels it at the end of the block."""
    is_over = Future[None]()

    async def run() -> None:
        async with asyncio.TaskGroup() as tasks:
            task = tasks.create_task(work)
            await asyncio.wrap_future(is_over)
            task.cancel()

    thread = threading.Thread(target=asyncio.run, args=[run()], name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_over.set_result(None)
        thread.join(close_within_s)
