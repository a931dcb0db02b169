"""Reads from a guild's channels what was said while no listener ran."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import datetime
from typing import Any, TypeVar

from threadcrew.domain.record import Record
from threadcrew.domain.settings import Credentials
from threadcrew.platforms.content import Node, node, nodes, string
from threadcrew.platforms.contract import RateLimited
from threadcrew.platforms.discord import api
from threadcrew.platforms.discord.messages import Channel, DiscordMessage, Id, made_at, snowflake_at
from threadcrew.platforms.discord.outbound import EMOJI
from threadcrew.platforms.http import Declined
from threadcrew_infra.listeners.catch_up_rules import ANSWERED

T = TypeVar("T")

_PAGE = 100
_TEXT, _ANNOUNCEMENTS, _FORUMS = 0, 5, (15, 16)


class _Archived(Record, frozen=True):
    archive_timestamp: datetime


class _Place(Channel, frozen=True):
    last_message_id: Id | None = None
    thread_metadata: _Archived | None = None


class _Threads(Record, frozen=True):
    threads: tuple[_Place, ...] = ()
    has_more: bool = False


class MissedMessages:
    """One guild's missed messages. After a failure, reading resumes at the same channel."""

    def __init__(self, credentials: Credentials, guild: str, since: float) -> None:
        self._credentials, self._guild, self._since = credentials, guild, since
        self._unread: list[str] | None = None

    async def read(self, is_wanted: Callable[[Node], Awaitable[bool]]) -> AsyncIterator[Node]:
        """Yield the messages as the Gateway would have sent them, except those of people who have left."""
        if self._unread is None:
            self._unread = await self._places()
        while self._unread:
            async for said in self._messages(self._unread[-1]):
                if _was_answered(said) or not await is_wanted(said):
                    continue
                if node(said.get("author")).get("bot"):  # a webhook is no member
                    yield said
                elif member := await self._member(said):
                    yield {**said, "member": member}
            self._unread.pop()

    async def _member(self, said: Node) -> Node | None:
        return await self._if_there(
            f"/guilds/{self._guild}/members/{DiscordMessage.of(said).author.id}", dict[str, Any]
        )

    async def _places(self) -> list[str]:
        """Return the ids of the channels and threads that have new messages."""
        channels = await self._get(f"/guilds/{self._guild}/channels", list[_Place])
        active = await self._get(f"/guilds/{self._guild}/threads/active", _Threads)
        archived = [thread for channel in channels async for thread in self._archived(channel)]
        places = (*(channel for channel in channels if channel.type not in _FORUMS), *active.threads, *archived)
        return [each.id for each in places if each.last_message_id and made_at(each.last_message_id) > self._since]

    async def _archived(self, channel: _Place) -> AsyncIterator[_Place]:
        """Yield archived threads: public ones, latest archived first, and the private ones that a mention put us in."""
        if channel.type in (_TEXT, _ANNOUNCEMENTS, *_FORUMS):
            async for thread in self._threads(f"/channels/{channel.id}/threads/archived/public", _archived_at):
                if thread.thread_metadata and thread.thread_metadata.archive_timestamp.timestamp() < self._since:
                    break
                yield thread
        if channel.type == _TEXT:
            path = f"/channels/{channel.id}/users/@me/threads/archived/private"
            async for thread in self._threads(path, lambda last: last.id):
                yield thread

    async def _threads(self, path: str, cursor: Callable[[_Place], str]) -> AsyncIterator[_Place]:
        asked = {"limit": str(_PAGE)}
        while (page := await self._if_there(path, _Threads, **asked)) and page.threads:
            for thread in page.threads:
                yield thread
            if not page.has_more:
                return
            asked["before"] = cursor(page.threads[-1])

    async def _messages(self, place: str) -> AsyncIterator[Node]:
        """Yield the new messages of a channel or thread, oldest first."""
        path, after = f"/channels/{place}/messages", snowflake_at(self._since)
        while page := await self._if_there(path, list[dict[str, Any]], after=after, limit=str(_PAGE)):
            for said in sorted(page, key=lambda each: int(each["id"])):
                after = said["id"]
                yield said | {"guild_id": self._guild}
            if len(page) < _PAGE:
                return

    async def _if_there(self, path: str, shape: type[T], **asked: str) -> T | None:
        """Get a resource, or return None if it is gone or forbidden."""
        try:
            return await self._get(path, shape, **asked)
        except Declined as refusal:
            if refusal.status in (403, 404) and refusal.code != api.UNKNOWN_GUILD:
                return None
            raise

    async def _get(self, path: str, shape: type[T], **asked: str) -> T:
        while True:
            try:
                return (await asyncio.to_thread(api.call, self._credentials, "GET", path, fields=asked)).json(shape)
            except RateLimited as limited:
                await asyncio.sleep(limited.retry_after_s)


def _archived_at(thread: _Place) -> str:
    return thread.thread_metadata.archive_timestamp.isoformat() if thread.thread_metadata else ""


def _was_answered(message: Node) -> bool:
    ours = {string(node(each.get("emoji")), "name") for each in nodes(message.get("reactions")) if each.get("me")}
    return any(EMOJI[status] in ours for status in ANSWERED)
