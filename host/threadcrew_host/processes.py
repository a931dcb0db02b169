"""Ends every process that an agent started. Its shells leave the process group, so a variable, the mark, finds them."""

import asyncio
import hashlib
import time
from collections.abc import Awaitable
from contextlib import suppress

import psutil

from threadcrew_host.home import Home

MARK = "THREADCREW_AGENT"
_GRACE_S = 2


def mark_of(home: Home, context: str, bot: str) -> str:
    return hashlib.sha256(f"{home.path}\n{context}\n{bot}".encode()).hexdigest()[:32]


def marked(mark: str, root: int | None = None) -> set[psutil.Process]:
    """Return the processes whose mark starts with `mark`, the process `root`, and all their descendants."""
    found = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid == root or process.environ().get(MARK, "").startswith(mark):
                found |= {process, *process.children(recursive=True)}
    return found


def end(mark: str, known: frozenset[psutil.Process] = frozenset()) -> None:
    """Terminate and then kill the marked processes, and those `known` from before they lost their marked parent."""
    processes, deadline = marked(mark) | known, time.monotonic() + _GRACE_S
    for process in processes:
        with suppress(psutil.Error):
            process.terminate()
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)
    for process in marked(mark) | processes:
        with suppress(psutil.Error):
            process.kill()


async def uncancellable(ending: Awaitable[object]) -> None:
    """Await to completion. A cancellation that arrives meanwhile is raised afterwards."""
    task, cancellation = asyncio.ensure_future(ending), None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancellation = error
    task.result()
    if cancellation:
        raise cancellation


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
