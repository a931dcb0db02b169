"""The calls that a step makes to the deployment. They are retried across reconnects."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import httpx2
from websockets.exceptions import WebSocketException

from threadcrew.domain.bots.bot import Contents
from threadcrew.domain.files.file import File, safe_name
from threadcrew.domain.messages.lines import LONGEST_PAGE
from threadcrew.domain.task.waits import WaitRequest
from threadcrew.wire.messages import (
    LONGEST_ARGUMENT,
    AskToWait,
    Fetch,
    Hints,
    History,
    Keep,
    Kept,
    Located,
    OpenFile,
    ReadHistory,
    ReadMaterial,
    ReadRoom,
    Supplied,
    TakeHints,
    WaitChecked,
)
from threadcrew_host.control import LookUp, RoomLookUp
from threadcrew_host.link import Declined, Link, Unreachable
from threadcrew_host.steps.journal import Entry

T = TypeVar("T")

_TRIES = 5


class CurrentLink:
    """Holds the current link, and makes callers wait while there is none."""

    def __init__(self) -> None:
        self._link: Link | None = None
        self._is_up = asyncio.Event()

    def set(self, link: Link | None) -> None:
        self._link = link
        (self._is_up.set if link else self._is_up.clear)()

    async def use(self, act: Callable[[Link], Awaitable[T]]) -> T:
        """Call `act` with the link, with retries. Raise `Declined` if every try fails."""
        for tries in range(_TRIES):
            await asyncio.sleep(tries)
            while self._link is None:
                await self._is_up.wait()
            with suppress(Unreachable, httpx2.HTTPError, WebSocketException, TimeoutError):
                return await act(self._link)
        raise Declined("the deployment could not be reached")


class Requests:
    def __init__(self, link: CurrentLink, entry: Entry) -> None:
        self._link = link
        self._step = 0, "", entry.task, entry.attempt
        self._one_reading = asyncio.Lock()

    async def look_up(self, asked: LookUp) -> History:
        """More of the step's conversation: its earlier messages, or one of its files."""
        search, start = asked.search[:400], min(max(asked.start, 0), 2**31)
        call: OpenFile | ReadHistory = OpenFile(*self._step, asked.name[:400], start, search)
        if not asked.name:
            call = ReadHistory(*self._step, min(max(asked.count, 1), LONGEST_PAGE), asked.until[:100], search)
        return await self._link.use(lambda link: link.ask(call, History))

    async def read_room(self, asked: RoomLookUp) -> str:
        """Read or search a room. Calls take turns, since each starts from what the last has used of the limits."""
        room, since, until, words = (
            each.strip()[:LONGEST_ARGUMENT] for each in (asked.room, asked.since, asked.until, asked.words)
        )
        call = ReadRoom(*self._step, room, since, until, words)
        async with self._one_reading:
            return (await self._link.use(lambda link: link.ask(call, History))).text

    async def take_hints(self, known: tuple[str, ...]) -> Hints:
        return await self._link.use(lambda link: link.ask(TakeHints(*self._step, known), Hints))

    async def objection_to(self, asked: WaitRequest) -> str:
        """Ask for a wait. Return why it cannot begin, or nothing if it can."""
        return (await self._link.use(lambda link: link.ask(AskToWait(*self._step, asked), WaitChecked))).objection

    async def material(self, digest: str) -> Contents:
        return (await self._link.use(lambda link: link.ask(ReadMaterial(*self._step, digest), Supplied))).contents

    async def fetch(self, file: File, path: Path) -> None:
        """Download a file. It appears at `path` only once it is complete and its SHA-256 matches."""

        async def act(link: Link) -> None:
            located, digest = await link.ask(Fetch(*self._step, file.id), Located), hashlib.sha256()
            with partial.open("wb") as content:
                async for chunk in link.download(located.url):
                    digest.update(chunk)
                    content.write(chunk)
            if digest.hexdigest() != file.sha256:
                raise Unreachable("the file was damaged on its way")

        partial = path.with_name(f".{file.id}")
        try:
            await self._link.use(act)
            partial.rename(path)
        finally:
            partial.unlink(missing_ok=True)

    async def send(self, path: Path, number: int, name: str = "") -> str:
        """Upload a file, under `name` if that is given, and return its id."""

        async def act(link: Link) -> str:
            with path.open("rb") as content:
                digest, size = await asyncio.to_thread(hashlib.file_digest, content, "sha256"), content.tell()
                content.seek(0)
                upload = await link.upload(content, size)
            call = Keep(*self._step, upload, number, safe_name(name or path.name), digest.hexdigest())
            return (await link.ask(call, Kept)).file

        return await self._link.use(act)
