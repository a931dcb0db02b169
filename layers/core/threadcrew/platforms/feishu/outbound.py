"""Posts to Feishu as the app's bot."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from threadcrew.domain.messages.message import Address
from threadcrew.domain.messages.posts import EphemeralMessage, Post, Status
from threadcrew.domain.record import Record
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms import http
from threadcrew.platforms.content import nodes, string
from threadcrew.platforms.contract import Home, NotPrivateHere, Outbound, Part, Refused, Sent, Upload
from threadcrew.platforms.feishu import api, lost_posts, markup, places, reads, uploads
from threadcrew.platforms.feishu.cards import card_of
from threadcrew.platforms.feishu.messages import FeishuMessage, person_in
from threadcrew.platforms.pacing import Pacer

T = TypeVar("T")

EMOJI = {
    Status.RECEIVED: "OnIt",
    Status.ASKING: "THINKING",
    Status.DONE: "DONE",
    Status.FAILED: "CrossMark",
    Status.STOPPED: "GeneralDoNotDisturb",
}
_CARD = "interactive"
_BAD_CARD, _NO_HEIR, _NO_SUCH_REACTION = 230099, 232029, 231011
_NO_THREADS = (230071, 230072)
_NO_REPLIES = (*api.MESSAGE_GONE, 230019, 230050, 230054, 230111)
"""The message or its thread has gone, is hidden from the bot, or takes no replies."""
_CALLS_PER_S = 5
_FIRST_RETRY = 2  # `post.tries` already counts the try that calls `find`
_KEY_LASTS_S = 3000  # Feishu keeps a post's idempotency key for an hour
_ONLINE_FOR_S = 60
_ROOM_KEY_LASTS_S = 9 * 3600  # Feishu keeps a group's idempotency key for ten hours
_LONGEST_TOPIC = 60
_MOST_PAGES = 4


class _Posted(Record, frozen=True):
    message_id: str
    create_time: str


class _Chat(Record, frozen=True):
    chat_id: str


class _Invited(Record, frozen=True):
    invalid_id_list: tuple[str, ...] | None = None
    not_existed_id_list: tuple[str, ...] | None = None
    pending_approval_id_list: tuple[str, ...] | None = None


class FeishuOutbound(Outbound):
    render = staticmethod(markup.render)

    def __init__(self, app: App, credentials: Credentials, home: Home) -> None:
        self._app, self._api, self._home = app, api.Api(credentials), home
        self._pacer = Pacer(_CALLS_PER_S, home)

    def send(self, post: Post, part: Part) -> Sent:
        return _as_card(part, post, lambda card: self._post(post, _CARD, card))

    def upload(self, post: Post, upload: Upload) -> Sent:
        return self._post(post, *uploads.uploaded(self._api, upload))

    def find(self, post: Post, part: Part | Upload) -> Sent | None:
        """Search the history, unless this is the first retry and the idempotency key still holds."""
        if post.tries <= _FIRST_RETRY and self._home.clock() - post.created_at < _KEY_LASTS_S:
            return None
        chat_id = places.chat_of(self._home.notes(post.address.platform), post.address)
        with suppress(http.Declined):  # without the permission to read, nobody can tell
            for message in lost_posts.ours_since(self._api.get, post, chat_id, self._app):
                if self._is_the_part(message, post, part):
                    return Sent(message.message_id, message.order)
        return None

    def edit(self, post: Post, message_id: str, part: Part) -> None:
        def patch(card: object) -> None:
            self._paced(message_id, "PATCH", f"im/v1/messages/{message_id}", json={"content": _encoded(card)})

        _as_card(part, post, patch)

    def delete(self, post: Post, message_id: str) -> None:
        with http.harmless(*api.MESSAGE_GONE):
            self._api.call("DELETE", f"im/v1/messages/{message_id}")

    def add_reaction(self, post: Post, status: Status) -> None:
        self._api.call("POST", _reactions(post), json={"reaction_type": {"emoji_type": EMOJI[status]}})

    def remove_reaction(self, post: Post, status: Status) -> None:
        """Feishu removes a reaction only by its id, so list those with this emoji to find ours."""
        pages = reads.listed(self._api.get, _reactions(post), {"reaction_type": EMOJI[status], "page_size": 50})
        shown = [each for page in islice(pages, _MOST_PAGES) for each in nodes(page.items)]
        for reaction in shown:
            if string(reaction.get("operator"), "operator_id") == self._app.id:
                with http.harmless(_NO_SUCH_REACTION):
                    self._api.call("DELETE", f"{_reactions(post)}/{string(reaction, 'reaction_id')}")

    def send_ephemeral(self, post: Post, ephemeral: EphemeralMessage, markdown: str) -> None:
        """Send an ephemeral card. Feishu shows one only in an ordinary group, and to a person who is online."""
        if person_in(post.address) or self._home.clock() - post.created_at > _ONLINE_FOR_S:
            raise NotPrivateHere("not_seen_here")
        to = {"chat_id": post.address.room, "open_id": ephemeral.person, "msg_type": _CARD}
        try:
            for text in self.render(markdown):
                self._api.call("POST", "ephemeral/v1/send", json=to | {"card": card_of(Part(text), post.address)})
        except http.Declined as refusal:
            raise NotPrivateHere(str(refusal)) from None

    def open_room(self, post: Post, topic: str) -> Address:
        group = {"name": topic[:_LONGEST_TOPIC], "chat_mode": "group", "chat_type": "private"}
        made = self._api.call("POST", "im/v1/chats", query={"uuid": _idempotency_key(post)}, json=group)
        return post.address.replace(room=made.field("data", _Chat).chat_id, thread="")

    def find_rooms(self, post: Post, topic: str) -> list[Address]:
        """While the idempotency key lasts, `open_room` makes no second group."""
        if self._home.clock() - post.created_at > _ROOM_KEY_LASTS_S:
            raise Refused("may_exist_already")
        return []

    def invite(self, room: Address, person: str) -> None:
        query = {"member_id_type": "open_id", "succeed_type": 2}  # fails unless everyone can be added
        response = self._api.call("POST", f"im/v1/chats/{room.room}/members", query=query, json={"id_list": [person]})
        left_out = response.field("data", _Invited)
        if left_out.invalid_id_list or left_out.not_existed_id_list or left_out.pending_approval_id_list:
            raise Refused("not_invited")

    def close_room(self, room: Address) -> None:
        """Leave the group to its members. Feishu has no archive, and to disband it would erase their messages."""
        with http.harmless(api.NOT_A_MEMBER, api.DISSOLVED, _NO_HEIR):
            path, us = f"im/v1/chats/{room.room}/members", {"id_list": [self._app.id]}
            self._api.call("DELETE", path, query={"member_id_type": "app_id"}, json=us)

    def _is_the_part(self, message: FeishuMessage, post: Post, part: Part | Upload) -> bool:
        if isinstance(part, Part):
            return lost_posts.has_marker(message, _marker(post))
        is_here = message.thread_root == post.address.thread
        is_alike = is_here and lost_posts.may_show(message, part)
        return is_alike and not self._home.store.conversations.posted(post.address, message.message_id)

    def _post(self, post: Post, kind: str, content: object) -> Sent:
        """Post in the thread, or as near to it as Feishu allows. All fallbacks share one idempotency key."""
        address, person = post.address, person_in(post.address)
        message = {"msg_type": kind, "content": _encoded(content), "uuid": _idempotency_key(post)}
        for parent in _parents(post):
            path = f"im/v1/messages/{parent}/reply"
            with http.harmless(*_NO_REPLIES):
                if address.thread:
                    with http.harmless(*_NO_THREADS):
                        return self._make(address, path, json=message | {"reply_in_thread": True})
                return self._make(address, path, json=message)
        query = {"receive_id_type": "open_id" if person else "chat_id"}
        return self._make(address, "im/v1/messages", query=query, json=message | {"receive_id": person or address.room})

    def _make(self, address: Address, path: str, **request: Any) -> Sent:
        posted = self._paced(address.room, "POST", path, **request).field("data", _Posted)
        return Sent(posted.message_id, posted.create_time.zfill(20))

    def _paced(self, target: str, method: str, path: str, **request: Any) -> http.Response:
        """Wait out the limit of five calls a second for each room, person or edited message."""
        with self._pacer.call(target):
            return self._api.call(method, path, **request)


def _as_card(part: Part, post: Post, send: Callable[[object], T]) -> T:
    """Send a card, and again without pings if Feishu refuses it for mentioning someone whom the app cannot see."""
    card, quiet = (card_of(part, post.address, _marker(post), pings=pings) for pings in (True, False))
    if card != quiet:
        with http.harmless(_BAD_CARD):
            return send(card)
    return send(quiet)


def _parents(post: Post) -> list[str]:
    """The messages to reply to, the best first. Outside threads, only a group's answer quotes its request."""
    if post.address.thread:
        return list(dict.fromkeys(filter(None, (post.address.thread, post.request_id))))
    return [post.request_id] if post.request_id and not (post.parts_sent or person_in(post.address)) else []


def _reactions(post: Post) -> str:
    return f"im/v1/messages/{post.request_id}/reactions"


def _idempotency_key(post: Post) -> str:
    return hashlib.sha256(f"{post.address.conversation} {post.part_id}".encode()).hexdigest()[:40]


def _marker(post: Post) -> str:
    """An element's id begins with a letter, and has at most 20 characters."""
    return f"p{_idempotency_key(post)[:19]}"


def _encoded(content: object) -> str:
    return json.dumps(content, ensure_ascii=False, separators=(",", ":"))


connect = FeishuOutbound
