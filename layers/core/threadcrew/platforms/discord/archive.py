"""Discord's messages, from its channels' and threads' histories."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import TypeVar

from threadcrew.domain.messages.message import Address, Message
from threadcrew.domain.messages.readings import Span
from threadcrew.domain.record import Record
from threadcrew.platforms import content
from threadcrew.platforms.archive import Archive, Page, Target, Thread
from threadcrew.platforms.discord import MANIFEST, api, permissions
from threadcrew.platforms.discord.messages import PRIVATE_THREAD, Channel, DiscordMessage, made_at, snowflake_at
from threadcrew.platforms.http import harmless

T = TypeVar("T")

_PAGE = 100
_WITH_TEXT, _WITH_THREADS_ONLY = (0, 5), (15, 16)  # text and announcement channels; forums and media channels


class _ThreadState(Record, frozen=True):
    archive_timestamp: datetime


class _Channel(Channel, frozen=True):
    name: str | None = None
    guild_id: str | None = None
    last_message_id: str | None = None
    thread_metadata: _ThreadState | None = None
    permission_overwrites: tuple[permissions.Overwrite, ...] = ()

    @property
    def active_at(self) -> float:
        return made_at(self.last_message_id or self.id)


class _Threads(Record, frozen=True):
    threads: list[_Channel]
    has_more: bool = False


class DiscordArchive(Archive):
    @property
    def us(self) -> str:
        return self._access.app.user_id

    def rooms(self, own: Address) -> dict[Address, str]:
        """The most recently active come first."""
        path = f"/guilds/{own.installation}"
        guild, channels = self._get(path, permissions.Guild), self._get(f"{path}/channels", list[_Channel])
        is_open = partial(permissions.is_open_to_all, own.installation, guild)
        return {
            own.replace(room=each.id): each.name or ""
            for each in sorted(channels, key=lambda each: -each.active_at)
            if each.type in (*_WITH_TEXT, *_WITH_THREADS_ONLY)
            if each.id == own.room or is_open(permissions.Room(each.permission_overwrites))
        }

    def pages(self, room: Address, span: Span) -> Iterator[Page]:
        kind = self._get(f"/channels/{room.room}", _Channel).type
        threads, has_more = self._threads(room, span) if kind in (*_WITH_TEXT, *_WITH_THREADS_ONLY) else ([], False)
        if kind in _WITH_THREADS_ONLY:
            yield Page((), 0, threads, has_more)
            return
        roots = {thread.address.thread: thread.address for thread in threads}
        for page in self._back_through(room, span):
            messages = [each.replace(address=roots.get(each.id, room)) for each in page.messages]
            yield Page(messages, page.reaches, threads, has_more)

    def replies(self, thread: Address, span: Span) -> Iterator[Sequence[Message]]:
        return (page.messages for page in self._back_through(thread, span))

    def locate(self, link: str) -> Target | None:
        found, guild = re.fullmatch(MANIFEST.message_links, link), self._access.installation.id
        if not found or found["guild"] != guild:
            return None
        channel = self._get(f"/channels/{found['channel']}", Channel)
        address = Address("discord", guild, channel.parent or channel.id, channel.id if channel.parent else "")
        return Target(address, found["id"] or "")

    def linked(self, target: Target) -> Iterator[Sequence[Message]]:
        """A thread that hangs under a message has that message's id, and is never private."""
        address, id_ = target
        if id_:
            fields = self._get(f"/channels/{address.thread or address.room}/messages/{id_}", content.Node)
            address = address.replace(thread=id_) if fields.get("thread") else address
            yield self._messages(address, [DiscordMessage.of(fields)])
        if address.thread or not id_:
            yield from self.replies(address, Span(0, 0))

    def message(self, place: Address, message_id: str) -> Message | None:
        with harmless(api.UNKNOWN_MESSAGE, api.UNKNOWN_CHANNEL):
            fields = self._get(f"/channels/{place.thread or place.room}/messages/{message_id}", content.Node)
            return next(iter(self._messages(place, [DiscordMessage.of(fields)])), None)
        return None

    def link(self, message: Message) -> str:
        address = message.address
        channel = address.room if address.thread in ("", message.id) else address.thread
        return f"https://discord.com/channels/{address.installation}/{channel}/{message.id}"

    def _threads(self, room: Address, span: Span) -> tuple[list[Thread], bool]:
        """The active threads and the last that were archived. A private thread has an audience of its own."""
        active = self._get(f"/guilds/{room.installation}/threads/active", _Threads)
        archived = self._get(f"/channels/{room.room}/threads/archived/public", _Threads, limit=str(_PAGE))
        threads = [
            Thread(room.replace(thread=each.id), each.active_at, each.name or "")
            for each in (*active.threads, *archived.threads)
            if each.parent == room.room and each.type != PRIVATE_THREAD
        ]
        times = [each.thread_metadata.archive_timestamp for each in archived.threads if each.thread_metadata]
        return threads, archived.has_more and all(each.timestamp() >= span.since for each in times)

    def _back_through(self, address: Address, span: Span) -> Iterator[Page]:
        """A span that ends at 0 has no end."""
        path = f"/channels/{address.thread or address.room}/messages"
        asked = {"before": str(max(int(snowflake_at(span.until + 0.001)), 0))} if span.until else {}
        while True:
            listed = self._get(path, list[content.Node], limit=str(_PAGE), **asked)
            asked = {"before": min((content.string(each, "id") for each in listed), key=int, default="0")}
            reaches = made_at(asked["before"]) if len(listed) == _PAGE else 0
            yield Page(self._messages(address, list(content.decodable(listed, DiscordMessage.of))), reaches)
            if reaches <= span.since:
                return

    def _messages(self, address: Address, listed: list[DiscordMessage]) -> list[Message]:
        return [each.original.as_message(address, self.us) for each in listed if each.original.is_said]

    def _get(self, path: str, shape: type[T], **fields: str) -> T:
        budget = self._access.budget
        response = budget.spend(partial(api.call, self._access.credentials, "GET", path, fields=fields))
        budget.pause(api.seconds_until_next_call(response))
        return response.json(shape)


connect = DiscordArchive
