"""Finds in one chat's history what was said to us while no listener ran."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import msgspec

from threadcrew.domain.messages.inbound import InboundMessage
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms.content import Node, nodes, string
from threadcrew.platforms.feishu import reads
from threadcrew.platforms.feishu.inbound import JOINED, RECEIVED, FeishuInbound
from threadcrew.platforms.feishu.messages import FeishuMessage
from threadcrew.platforms.feishu.outbound import EMOJI
from threadcrew.platforms.http import Declined
from threadcrew_infra.listeners.catch_up_rules import ANSWERED
from threadcrew_infra.listeners.feishu.webhooks import as_webhook

EARLIER_MESSAGES, EARLIER_THREADS = 100, 20
"""How far before the gap to search for threads. Each costs a call, since Feishu does not say which have new replies."""

_MOST_PAGES = 40


class ChatHistory:
    def __init__(self, app: App, credentials: Credentials, get: reads.Get, since: float, *, is_direct: bool) -> None:
        self._app, self._credentials, self._get = app, credentials, get
        self._since, self._is_direct = since, is_direct
        self._inbound = FeishuInbound(app, credentials)

    def missed(self, chat_id: str, *, is_watched: bool) -> list[Node]:
        """Return the events that Feishu would have sent, oldest first. Of a watched chat, that is every post."""
        new, earlier = self._top_level(chat_id)
        wanted = [said for said in new if is_watched or self._parsed(said)]
        for first in (*new, *[each for each in earlier if each.thread_id][:EARLIER_THREADS]):
            wanted += self._replies(first)
        theirs = [said for said in wanted if said.is_said and not said.sender.is_us(self._app)]
        unanswered = (said for said in sorted(theirs, key=_order) if not self._was_answered(said))
        return [*self._join(chat_id, new), *map(self._event, unanswered)]

    def _join(self, chat_id: str, new: list[FeishuMessage]) -> Iterator[Node]:
        """A newcomer narrows what bots may read. Any notice by Feishu counts as one, since their wording varies."""
        if not self._is_direct and (notices := [said for said in new if said.msg_type == "system"]):
            yield self._enveloped(JOINED, max(notices, key=_order), {"chat_id": chat_id})

    def _top_level(self, chat_id: str) -> tuple[list[FeishuMessage], list[FeishuMessage]]:
        new, earlier = list[FeishuMessage](), list[FeishuMessage]()
        for page in islice(reads.in_chat(self._get, chat_id, None), _MOST_PAGES):
            for said in page.said:
                (new if said.sent_at > self._since else earlier).append(said)
            if len(earlier) >= EARLIER_MESSAGES:
                break
        return new, earlier

    def _replies(self, first: FeishuMessage) -> Iterator[FeishuMessage]:
        """Yield a thread's new replies from where we took part in it. An earlier one would pass for a follow-up."""
        replies, takes_part = list[FeishuMessage](), False
        for page in islice(reads.replies_to(self._get, first), _MOST_PAGES):
            replies += page.said
            if not any(said.sent_at > self._since for said in replies):
                return
        for said in (first, *sorted(replies, key=_order)):
            incoming = self._parsed(said)
            takes_part = takes_part or said.sender.is_us(self._app) or bool(incoming and incoming.addressed)
            if takes_part and incoming and said is not first and said.sent_at > self._since:
                yield said

    def _was_answered(self, said: FeishuMessage) -> bool:
        ours, outcomes = (self._app.id, self._app.user_id), [EMOJI[status] for status in ANSWERED]
        with suppress(Declined):
            shown = self._get(f"im/v1/messages/{said.message_id}/reactions", {"page_size": 50})
            return any(
                string(each.get("operator"), "operator_id") in ours
                and string(each.get("reaction_type"), "emoji_type") in outcomes
                for each in nodes(shown.field("data", reads.Listed).items)
            )
        return False

    def _parsed(self, said: FeishuMessage) -> InboundMessage | None:
        """Parse a message as the ingress would."""
        try:
            event = self._inbound.read(as_webhook(self._credentials, self._event(said))) if said.is_said else None
        except (ValueError, RecursionError):
            return None
        return event if isinstance(event, InboundMessage) else None

    def _event(self, said: FeishuMessage) -> Node:
        message = msgspec.to_builtins(said)
        sender = message.pop("sender", {}) | {"sender_id": {"open_id": said.sender.id}}
        message |= {"message_type": said.msg_type, "content": string(message.pop("body", None), "content")}
        message["chat_type"] = "p2p" if self._is_direct else "group"
        return self._enveloped(RECEIVED, said, {"sender": sender, "message": message})

    def _enveloped(self, kind: str, said: FeishuMessage, event: Node) -> Node:
        header = {"event_type": kind, "event_id": said.message_id, "create_time": said.create_time}
        return {"schema": "2.0", "header": header | {"tenant_key": self._app.installations[0]}, "event": event}


def _order(said: FeishuMessage) -> str:
    return said.order
