"""How other programs of the same user talk to a running host: a Unix socket in its home."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from contextlib import chdir, closing, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from threadcrew.domain.messages.lines import PAGE_OF_LINES
from threadcrew.domain.record import Record
from threadcrew.domain.task.waits import WaitRequest
from threadcrew.wire.messages import LARGEST_MESSAGE, Builder, Request
from threadcrew_host.home import Home

T = TypeVar("T")

_SOCKET = "control.sock"  # used from inside its folder, because a socket's path may have only 104 bytes


class Look(Record, frozen=True, tag=True):
    pass


class Settle(Record, frozen=True, tag=True):
    request: str
    verdict: str


class Publish(Record, frozen=True, tag=True):
    mark: str
    arguments: tuple[str, ...]
    directory: str


class LookUp(Record, frozen=True):
    """A lookup in a step's conversation: in the file called `name`, or else in its messages."""

    count: int = PAGE_OF_LINES
    until: str = ""
    search: str = ""
    name: str = ""
    start: int = 0


class RoomLookUp(Record, frozen=True):
    """A lookup in the rooms around a step's conversation: a search for `words`, or else a span of time."""

    room: str = ""
    since: str = ""
    until: str = ""
    words: str = ""


class Recall(Record, frozen=True, tag=True):
    mark: str
    asked: LookUp


class ReadRoom(Record, frozen=True, tag=True):
    mark: str
    asked: RoomLookUp


class Asked(Record, frozen=True):
    """A question for the author, as an agent gave it."""

    question: str = ""
    choices: tuple[str, ...] = ()


class Ask(Record, frozen=True, tag=True):
    mark: str
    asked: Asked


class Passed(Record, frozen=True):
    """The bot to which an agent wants to pass its request. An empty name means the concierge."""

    bot: str = ""


class Pass(Record, frozen=True, tag=True):
    mark: str
    passed: Passed


class Wait(Record, frozen=True, tag=True):
    mark: str
    asked: WaitRequest


AgentCommand = Recall | ReadRoom | Ask | Pass | Wait
Message = Look | Settle | Publish | AgentCommand


class StepStatus(Record, frozen=True):
    task: str
    bot: str
    state: str
    request_id: str | None
    request: Request | None
    build: str = ""
    request_in_full: str = ""
    """The whole request, with its directory and reason, never cut."""


class Status(Record, frozen=True):
    connected: bool
    steps: tuple[StepStatus, ...]
    builder: Builder | None = None


async def serve(home: Home, handle: Callable[[Message], Awaitable[object]]) -> asyncio.Server:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(ValueError, OSError, RecursionError):
            writer.write(msgspec.json.encode(await handle(msgspec.json.decode(await reader.readline(), type=Message))))
            await writer.drain()

    listener = socket.socket(socket.AF_UNIX)
    with chdir(home.folder("run")):
        Path(_SOCKET).unlink(missing_ok=True)
        listener.bind(_SOCKET)
    return await asyncio.start_unix_server(answer, sock=listener, limit=LARGEST_MESSAGE)


def call(home: Home, message: Message, reply: type[T]) -> T | None:
    """Send a message to the running host and return its reply, or None if no host is running."""
    with suppress(OSError, msgspec.DecodeError), socket.socket(socket.AF_UNIX) as connection:
        with chdir(home.path / "run"):
            connection.connect(_SOCKET)
        connection.sendall(msgspec.json.encode(message))
        connection.shutdown(socket.SHUT_WR)
        with connection.makefile("rb") as stream:
            return msgspec.json.decode(stream.read(), type=reply)
    return None
