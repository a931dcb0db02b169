"""Where a build's commands run: with a clean environment, and confined as far as the system allows."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

MOST_OUTPUT = 1_000_000
"""Bytes that are kept of what a command prints: the last."""


class Ran(NamedTuple):
    code: int | None
    """None if it ran out of time."""
    output: str
    """Both streams."""


class Server(Protocol):
    @property
    def url(self) -> str:
        """Where the host reaches it, on loopback and with no final slash."""

    @property
    def output(self) -> str:
        """So far."""


class NotServingError(Exception):
    """A server has ended, or run out of time, before it listened."""

    def __init__(self, ran: Ran) -> None:
        super().__init__(ran.output)
        self.ran = ran


class Cell(Protocol):
    """A command is a shell line. It can write to the directory that it is run in, which has the same path as outside.

    Whatever it has started ends with it, or when its caller is cancelled.
    """

    async def run(self, command: str, directory: Path, timeout: float) -> Ran: ...

    def serve(self, command: str, directory: Path, timeout: float) -> AbstractAsyncContextManager[Server]:
        """Enters once it listens on $PORT. Until the exit, commands that are run reach it at that same $PORT."""

    def browser(self, program: Path, ports: Sequence[int], home: Path) -> AbstractAsyncContextManager[tuple[str, ...]]:
        """Gives the command that starts a browser in the sandbox, with a network that leads only to these `ports`."""
