"""A process that the host starts for a build, and that leaves nothing behind."""

import asyncio
import os
import secrets
import shutil
import signal
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from threadcrew_host import processes

MOST_OUTPUT = 1_000_000
"""How many bytes are kept from the end of a command's output."""
_DRAIN_WITHIN_S = 2


class Ran(NamedTuple):
    code: int | None
    """The exit code, or None if the command timed out."""
    output: str
    """Standard output and standard error, interleaved."""


class Child(asyncio.SubprocessProtocol):
    def __init__(self, mark: str) -> None:
        self.has_exited = asyncio.Event()
        self._mark = mark
        self._is_drained = asyncio.Event()
        self._output = bytearray()
        self._ending: asyncio.Task[None] | None = None

    @property
    def output(self) -> str:
        return self._output.decode(errors="replace")

    async def result(self, timeout: float) -> Ran:
        """Wait for the process to exit, and kill it after `timeout` seconds."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.has_exited.wait(), timeout)
        code = self._transport.get_returncode()
        await self.end()
        return Ran(code, self.output)

    async def end(self) -> None:
        self._ending = self._ending or asyncio.create_task(self._end())
        await processes.uncancellable(self._ending)

    async def _end(self) -> None:
        await asyncio.to_thread(processes.end, self._mark)
        with suppress(OSError):  # for processes that have dropped the mark
            os.killpg(self._transport.get_pid(), signal.SIGKILL)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._is_drained.wait(), _DRAIN_WITHIN_S)
        self._transport.close()

    # For asyncio

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self._transport = transport

    def pipe_data_received(self, _fd: int, data: bytes) -> None:
        self._output += data
        del self._output[:-MOST_OUTPUT]

    def process_exited(self) -> None:
        self.has_exited.set()

    def connection_lost(self, _error: Exception | None) -> None:
        self._is_drained.set()


def located(program: str) -> Path | None:
    """Find a configured program as a shell would, expanding `~` and searching the path."""
    found = shutil.which(os.path.expanduser(program))  # noqa: PTH111
    return Path(found).absolute() if found else None


@asynccontextmanager
async def child(
    command: Sequence[str], directory: Path, environment: dict[str, str], *descriptors: int
) -> AsyncIterator[Child]:
    """Start a process. Its mark extends the step's, so it can be killed alone, or with the step after a crash."""
    mark = f"{environment[processes.MARK]}-{secrets.token_hex(8)}"
    _, started = await asyncio.get_running_loop().subprocess_exec(
        lambda: Child(mark),
        *command,
        cwd=directory,
        env=environment | {processes.MARK: mark, "PWD": str(directory)},
        stdin=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.STDOUT,
        pass_fds=descriptors,
        start_new_session=True,
    )
    try:
        yield started
    finally:
        await started.end()
