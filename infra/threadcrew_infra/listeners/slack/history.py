"""Finds in one room's history what was said to us while no listener ran."""

import json
import re
from collections.abc import AsyncIterator
from typing import NamedTuple

from threadcrew.domain.messages.inbound import InboundMessage
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms.content import Node, items, nodes, string
from threadcrew.platforms.http import harmless
from threadcrew.platforms.slack.api import Identity
from threadcrew.platforms.slack.inbound import SlackInbound
from threadcrew.platforms.slack.outbound import EMOJI
from threadcrew_infra.listeners.catch_up_rules import ANSWERED
from threadcrew_infra.listeners.slack import web_api

EARLIER_PAGES = 5
"""How many pages from before the gap to search for threads. Slack cannot list threads by their last reply."""

_CLOSED = ("channel_not_found", "not_in_channel", "thread_not_found", "access_denied", "ekm_access_denied")
_JOINS = ("channel_join", "group_join")


class Room(NamedTuple):
    id: str
    kind: str
    """An event's `channel_type`."""


class RoomHistory:
    def __init__(self, app: App, credentials: Credentials, us: Identity, room: Room, since: float) -> None:
        self._credentials, self._us, self._room, self._since = credentials, us, room, since
        self._inbound = SlackInbound(app, credentials)

    async def missed(self, *, is_watched: bool) -> list[bytes]:
        """Return the events that Slack would have sent, oldest first. Of a watched room, that is every post."""
        new, threads = await self._top_level()
        wanted = [said for said in new if not _is_reply(said) and (is_watched or self._parsed(said))]
        for thread in threads:
            wanted += [said async for said in self._replies(thread)]
        wanted = self._since_joining(sorted(wanted, key=_time), new)
        return [self._event(said) for said in wanted if not self._was_answered(said)]

    async def _top_level(self) -> tuple[list[Node], set[str]]:
        """Return the new messages, and the threads that have new replies. History comes newest first."""
        new, threads, earlier_pages = list[Node](), set[str](), 0
        async for page in self._pages("conversations.history"):
            new += [said for said in page if _time(said) > self._since]
            threads |= {string(said, "ts") for said in page if _time(said, "latest_reply") > self._since}
            earlier_pages += any(_time(said) <= self._since for said in page)
            if earlier_pages == EARLIER_PAGES:
                break
        return new, threads | {string(said, "thread_ts") for said in new if _is_reply(said)}  # also sent to the room

    async def _replies(self, thread: str) -> AsyncIterator[Node]:
        """Yield a thread's new replies from its first mention of us. An earlier one would pass for a follow-up."""
        takes_part, last = False, 0.0
        async for page in self._pages("conversations.replies", ts=thread):
            for said in page:
                if _time(said) > last and (incoming := self._parsed(said)):  # each page repeats the root
                    takes_part, last = takes_part or incoming.addressed, _time(said)
                    if takes_part and _is_reply(said) and last > self._since:
                        yield said

    async def _pages(self, method: str, **asked: str) -> AsyncIterator[list[Node]]:
        """Yield pages of messages, or nothing if the room or thread is gone or forbidden."""
        with harmless(*_CLOSED):
            async for page in web_api.pages(self._credentials, method, channel=self._room.id, **asked):
                yield page

    def _since_joining(self, wanted: list[Node], new: list[Node]) -> list[Node]:
        """Drop messages from before we were invited, except the mention that led to it, as Slack itself does."""
        joins = [said for said in new if said.get("subtype") in _JOINS and said.get("user") == self._us.user_id]
        if not joins:
            return wanted
        join = max(joins, key=_time)
        inviters = [said for said in wanted if _time(said) < _time(join) and said.get("user") == join.get("inviter")]
        mentions = [said for said in inviters if (incoming := self._parsed(said)) and incoming.addressed]
        return mentions[-1:] + [said for said in wanted if _time(said) > _time(join)]

    def _was_answered(self, said: Node) -> bool:
        ours = [
            each.get("name") for each in nodes(said.get("reactions")) if self._us.user_id in items(each.get("users"))
        ]
        return any(EMOJI[status] in ours for status in ANSWERED)

    def _parsed(self, said: Node) -> InboundMessage | None:
        """Parse a message as the ingress would."""
        try:
            event = self._inbound.read(self._event(said))
        except (ValueError, RecursionError):
            return None
        return event if isinstance(event, InboundMessage) else None

    def _event(self, said: Node) -> bytes:
        """Build the event for a message as if it were new: with its current text, and no replies yet."""
        later = ("edited",) if _is_reply(said) else ("edited", "thread_ts")
        event = {key: value for key, value in said.items() if key not in later}
        event |= {"type": "message", "channel": self._room.id, "channel_type": self._room.kind}
        grant = {"team_id": self._us.team_id, "user_id": self._us.user_id, "is_bot": True}
        delivery = {"type": "event_callback", "team_id": self._us.team_id, "event_time": int(_time(said))}
        return json.dumps(delivery | {"authorizations": [grant], "event": event}).encode()


def _time(said: Node, field: str = "ts") -> float:
    stamp = string(said, field)
    return float(stamp) if re.fullmatch(r"[0-9]{1,12}\.[0-9]{1,7}", stamp) else 0


def _is_reply(said: Node) -> bool:
    return said.get("thread_ts") not in (None, said.get("ts"))
