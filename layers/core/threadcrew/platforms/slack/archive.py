"""Slack's messages, from `conversations.history` and `conversations.replies`. A bot token cannot use its search."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

import msgspec

from threadcrew.domain.messages.message import Address, Message
from threadcrew.domain.messages.readings import Span
from threadcrew.domain.record import Record
from threadcrew.platforms import content
from threadcrew.platforms.archive import Archive, Page, Target, Thread
from threadcrew.platforms.http import harmless
from threadcrew.platforms.slack import MANIFEST
from threadcrew.platforms.slack.api import Identity, call
from threadcrew.platforms.slack.messages import SlackMessage

_PAGE = "500"


class _Channel(Record, frozen=True):
    id: str
    name: str = ""
    is_private: bool = False


class _Onward(Record, frozen=True):
    next_cursor: str | None = None


class _Listed(Record, frozen=True):
    messages: list[object] = []
    channels: list[_Channel] = []
    response_metadata: _Onward = _Onward()


class _Said(NamedTuple):
    messages: list[SlackMessage]
    has_more: bool


class SlackArchive(Archive):
    @property
    def us(self) -> str:
        return self._identity.user_id

    def rooms(self, own: Address) -> dict[Address, str]:
        """A bot can read only the channels that it has been added to."""
        asked = {"types": "public_channel,private_channel", "exclude_archived": "true"}
        channels = (channel for page in self._listed("users.conversations", asked) for channel in page.channels)
        return {own.replace(room=each.id): each.name for each in channels if each.id == own.room or not each.is_private}

    def pages(self, room: Address, span: Span) -> Iterator[Page]:
        """A thread is listed only at its first message, so this reads one page beyond the span."""
        reaches = span.until
        for said, has_more in self._said("conversations.history", channel=room.room, latest=f"{span.until:.6f}"):
            was_beyond, reaches = reaches < span.since, min([reaches, *(float(each.ts) for each in said)])
            threads = [
                Thread(room.replace(thread=each.ts), float(each.latest_reply)) for each in said if each.latest_reply
            ]
            yield Page(self._messages(room, said), reaches if has_more else 0, threads, has_more)
            if was_beyond:
                return

    def replies(self, thread: Address, span: Span) -> Iterator[Sequence[Message]]:
        bounds = {"oldest": f"{span.since:.6f}", "latest": f"{span.until:.6f}", "inclusive": "true"}
        for said, _ in self._said("conversations.replies", channel=thread.room, ts=thread.thread, **bounds):
            yield self._messages(thread, said)

    def locate(self, link: str) -> Target | None:
        if not (found := re.fullmatch(MANIFEST.message_links, link)):
            return None
        ts = f"{found['seconds']}.{found['serial']}"
        named = parse_qs(urlsplit(link).query).get("thread_ts", [""])[0]
        thread = named if re.fullmatch(r"[0-9]{1,12}\.[0-9]{6}", named) else ts
        return Target(Address("slack", self._access.installation.id, found["room"], thread), ts)

    def linked(self, target: Target) -> Iterator[Sequence[Message]]:
        """Asked for the thread of a reply, Slack gives only that reply, which names its thread."""
        address = target.address
        for said, _ in self._said("conversations.replies", channel=address.room, ts=address.thread):
            if said and (root := said[0].thread_ts) and root != address.thread:
                yield from self.linked(target._replace(address=address.replace(thread=root)))
                return
            yield self._messages(address, said)

    def message(self, place: Address, message_id: str) -> Message | None:
        """Slack lists the message first, whether it is a reply or begins a thread."""
        with harmless("thread_not_found"):
            said, _ = next(self._said("conversations.replies", channel=place.room, ts=message_id))
            for each in (each for each in said if each.ts == message_id and each.is_said):
                return each.as_message(place.replace(thread=each.thread_ts or each.ts), self.us)
        return None

    def link(self, message: Message) -> str:
        room, thread = message.address.room, message.address.thread
        link = f"{self._identity.url}archives/{room}/p{message.id.replace('.', '')}"
        return f"{link}?thread_ts={thread}&cid={room}" if thread not in ("", message.id) else link

    @cached_property
    def _identity(self) -> Identity:
        return self._access.budget.spend(partial(call, self._access.credentials, "auth.test")).json(Identity)

    def _messages(self, room: Address, said: list[SlackMessage]) -> list[Message]:
        """A first message belongs to its thread once that has replies."""
        return [each.as_message(room.replace(thread=each.thread_ts or ""), self.us) for each in said if each.is_said]

    def _said(self, method: str, **asked: str) -> Iterator[_Said]:
        for page in self._listed(method, asked):
            said = content.decodable(page.messages, partial(msgspec.convert, type=SlackMessage))
            yield _Said(list(said), bool(page.response_metadata.next_cursor))

    def _listed(self, method: str, asked: dict[str, str]) -> Iterator[_Listed]:
        while True:
            ask = partial(call, self._access.credentials, method, limit=_PAGE, **asked)
            yield (page := self._access.budget.spend(ask).json(_Listed))
            if not (cursor := page.response_metadata.next_cursor):
                return
            asked = asked | {"cursor": cursor}


connect = SlackArchive
