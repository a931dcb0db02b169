"""Reads from a guild's channels what was said while no listener ran."""

import time
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache
from typing import Any, TypeVar

from threadcrew.domain.record import Record
from threadcrew.domain.settings import Credentials
from threadcrew.platforms.content import nodes
from threadcrew.platforms.contract import RateLimited
from threadcrew.platforms.discord import api
from threadcrew.platforms.discord.messages import Channel, DiscordMessage, Id, made_at, snowflake_at

T = TypeVar("T")

_PAGE = 100
_ARCHIVES_AFTER_S = 3600
"""The shortest silence after which Discord archives a thread."""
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
    def __init__(self, credentials: Credentials, guild: str, since: float) -> None:
        self._credentials, self._guild, self._since = credentials, guild, since

    def read(self, is_wanted: Callable[[dict[str, Any]], bool]) -> list[dict[str, Any]]:
        """The oldest first, as the Gateway would have sent them. Those of people who have left are not among them."""
        member = cache(lambda user: self._get(f"/guilds/{self._guild}/members/{user}", dict[str, Any]))
        said = (each | {"guild_id": self._guild} for place in self._places() for each in self._messages(place))
        wanted = [each for each in said if is_wanted(each) and not _has_our_reaction(each)]
        whole = [each | {"member": known} for each in wanted if (known := member(DiscordMessage.of(each).author.id))]
        return sorted(whole, key=lambda each: int(each["id"]))

    def _places(self) -> list[str]:
        """The channels and threads in which something was said."""
        channels = self._get(f"/guilds/{self._guild}/channels", list[_Place]) or []
        threads = list((self._get(f"/guilds/{self._guild}/threads/active", _Threads) or _Threads()).threads)
        if time.time() > self._since + _ARCHIVES_AFTER_S:
            threads += (thread for channel in channels for thread in self._archived(channel))
        places = (*(channel for channel in channels if channel.type not in _FORUMS), *threads)
        return [each.id for each in places if each.last_message_id and made_at(each.last_message_id) > self._since]

    def _archived(self, channel: _Place) -> Iterator[_Place]:
        """Public threads come by the time of their archiving, the latest first. A mention joins us to a private one."""
        if channel.type in (_TEXT, _ANNOUNCEMENTS, *_FORUMS):
            for thread in self._threads(f"/channels/{channel.id}/threads/archived/public", _archived_at):
                if thread.thread_metadata and thread.thread_metadata.archive_timestamp.timestamp() < self._since:
                    break
                yield thread
        if channel.type == _TEXT:
            yield from self._threads(f"/channels/{channel.id}/users/@me/threads/archived/private", lambda last: last.id)

    def _threads(self, path: str, cursor: Callable[[_Place], str]) -> Iterator[_Place]:
        asked = {"limit": str(_PAGE)}
        while (page := self._get(path, _Threads, **asked)) and page.threads:
            yield from page.threads
            if not page.has_more:
                return
            asked["before"] = cursor(page.threads[-1])

    def _messages(self, place: str) -> Iterator[dict[str, Any]]:
        after = snowflake_at(self._since)
        while page := self._get(f"/channels/{place}/messages", list[dict[str, Any]], after=after, limit=str(_PAGE)):
            yield from page
            if len(page) < _PAGE:
                return
            after = max((each["id"] for each in page), key=int)

    def _get(self, path: str, shape: type[T], **asked: str) -> T | None:
        """None for what has gone, or is closed to us."""
        while True:
            try:
                return api.call(self._credentials, "GET", path, fields=asked).json(shape)
            except RateLimited as limited:
                time.sleep(limited.retry_after_s)
            except api.Declined as refusal:
                if refusal.status in (403, 404):
                    return None
                raise


def _archived_at(thread: _Place) -> str:
    return thread.thread_metadata.archive_timestamp.isoformat() if thread.thread_metadata else ""


def _has_our_reaction(message: dict[str, Any]) -> bool:
    """It was answered, even if a restored backup knows nothing of that."""
    return any(reaction.get("me") for reaction in nodes(message.get("reactions")))
