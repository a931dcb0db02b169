"""Posts to Discord as the bot. Only a response to an interaction uses its token, which lasts 15 minutes."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import quote

from threadcrew.domain.messages.message import Address
from threadcrew.domain.messages.posts import Echo, EphemeralMessage, Post, Status
from threadcrew.domain.record import Record
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms import http
from threadcrew.platforms.contract import Home, Outbound, Part, RateLimited, Refused, Upload
from threadcrew.platforms.discord import MANIFEST, api, markup
from threadcrew.platforms.discord.inbound import EPHEMERAL
from threadcrew.platforms.discord.messages import PRIVATE_THREAD, Channel, Id, Identified, made_at

EMOJI = {Status.RECEIVED: "👀", Status.ASKING: "🤔", Status.DONE: "✅", Status.FAILED: "❌", Status.STOPPED: "🛑"}
_NO_PREVIEW, _LOADING = 1 << 2, 1 << 7
_PUBLIC_THREAD = 11
_CLOCK_SKEW_S = 5
_LONGEST_TOPIC = 100
_MOST_PINGS = 100
_UPLOAD_WITHIN_S = 18
_LONGEST_SLEEP_S = 0.5
_TRIES_TOO_EARLY = 4  # a second apart, they outlast the three seconds that the ingress has


class _Sized(Record, frozen=True):
    size: int


class _Shown(Record, frozen=True):
    id: Id
    author: Identified
    content: str = ""
    attachments: tuple[_Sized, ...] = ()


class _Flagged(Record, frozen=True):
    flags: int = 0


class _Thread(Record, frozen=True):
    id: Id
    name: str | None = None
    parent_id: str | None = None
    owner_id: str | None = None


class DiscordOutbound(Outbound):
    render = staticmethod(markup.render)

    def __init__(self, app: App, credentials: Credentials, home: Home) -> None:
        self._app = app
        self._credentials = credentials
        self._store, self._now, self._sleep = home.store, home.clock, home.sleep
        self._reactions_reset_at: dict[str, float] = {}
        """When each channel's exhausted rate limit on reactions resets."""

    def send(self, post: Post, part: Part) -> str:
        message = _message(part) | _idempotency_key(post)
        if post.request_id and post.parts_sent == 0:
            reply = message | {"message_reference": {"message_id": post.request_id, "fail_if_not_exists": False}}
            with http.harmless(api.CANNOT_REPLY):  # that takes the permission to read the history
                return self._make("POST", self._messages(post.address), json=reply)
        return self._make("POST", self._messages(post.address), json=message)

    def upload(self, post: Post, upload: Upload) -> str:
        message = {"attachments": [{"id": "0", "filename": upload.name}]} | _idempotency_key(post)
        file = upload.name, upload.content.read(), upload.media_type or "application/octet-stream"
        fields = {"payload_json": json.dumps(message), "files[0]": file}
        return self._make("POST", self._messages(post.address), within_s=_UPLOAD_WITHIN_S, fields=fields)

    def find(self, post: Post, part: Part | Upload) -> str | None:
        """Look for a matching message that we have not recorded. A nonce lasts only minutes, and cannot be read."""
        with suppress(http.Declined):  # without the permission to read, nobody can tell
            for message in self._call("GET", self._messages(post.address), fields={"limit": "100"}).json(list[_Shown]):
                is_alike = message.author.id == self._app.user_id and _is(message, part)
                is_new = made_at(message.id) >= post.created_at - _CLOCK_SKEW_S
                if is_alike and is_new and not self._store.conversations.posted(post.address, message.id):
                    return message.id
        return None

    def add_reaction(self, post: Post, status: Status) -> None:
        self._react("PUT", post, status)

    def remove_reaction(self, post: Post, status: Status) -> None:
        self._react("DELETE", post, status)

    def edit(self, post: Post, message_id: str, part: Part) -> None:
        self._call("PATCH", f"{self._messages(post.address)}/{message_id}", json=_message(part))

    def delete(self, post: Post, message_id: str) -> None:
        with http.harmless(api.UNKNOWN_MESSAGE):
            self._call("DELETE", f"{self._messages(post.address)}/{message_id}")

    def send_ephemeral(self, post: Post, ephemeral: EphemeralMessage, markdown: str) -> None:
        webhook, messages = self._webhook(ephemeral.press), [_message(Part(text)) for text in self.render(markdown)]
        with _retrying_if_early(post):
            if self._call("GET", f"{webhook}/messages/@original").json(_Flagged).flags & _LOADING:
                self._call("PATCH", f"{webhook}/messages/@original", json=messages.pop(0))
        for message in messages:
            self._call("POST", webhook, json=message | {"flags": _NO_PREVIEW | EPHEMERAL})

    def echo(self, post: Post, echo: Echo, part: Part) -> str:
        with suppress(http.Declined), _retrying_if_early(post):
            return self._make("PATCH", f"{self._webhook(echo.press)}/messages/@original", json=_message(part))
        return self.send(post, part)  # the token has expired

    def show_typing(self, address: Address, words: str) -> None:
        self._call("POST", f"/channels/{address.thread or address.room}/typing")

    def open_room(self, post: Post, topic: str) -> Address:
        """Open a public thread. Refused in a private thread, whose work the whole channel could then read."""
        asked_in = post.address.thread and self._call("GET", f"/channels/{post.address.thread}").json(Channel)
        if asked_in and asked_in.type == PRIVATE_THREAD:
            raise Refused("asked_in_a_private_thread")
        thread = {"name": topic[:_LONGEST_TOPIC], "type": _PUBLIC_THREAD}
        return post.address.replace(thread=self._make("POST", f"/channels/{post.address.room}/threads", json=thread))

    def find_rooms(self, post: Post, topic: str) -> list[Address]:
        wanted = topic[:_LONGEST_TOPIC], post.address.room, self._app.user_id
        active = self._call("GET", f"/guilds/{post.address.installation}/threads/active")
        return [
            post.address.replace(thread=thread.id)
            for thread in active.field("threads", list[_Thread])
            if (thread.name, thread.parent_id, thread.owner_id) == wanted
            and made_at(thread.id) >= post.created_at - _CLOCK_SKEW_S
        ]

    def invite(self, room: Address, person: str) -> None:
        self._call("PUT", f"/channels/{room.thread}/thread-members/{person}")

    def close_room(self, room: Address) -> None:
        with http.harmless(api.UNKNOWN_CHANNEL):
            self._call("DELETE", f"/channels/{room.thread}")

    def _react(self, method: str, post: Post, status: Status) -> None:
        """A post that a trigger answers in a thread may itself be in the thread's channel."""
        if post.address.thread:
            with http.harmless(api.UNKNOWN_MESSAGE):
                return self._react_in(self._messages(post.address), method, post, status)
        return self._react_in(self._messages(post.address.replace(thread="")), method, post, status)

    def _react_in(self, messages: str, method: str, post: Post, status: Status) -> None:
        """Wait out the rate limit of one reaction in 250 ms for each channel."""
        if (wait_s := self._reactions_reset_at.get(messages, 0) - self._now()) > _LONGEST_SLEEP_S:
            raise RateLimited(wait_s)
        if wait_s > 0:
            self._sleep(wait_s)
        response = self._call(method, f"{messages}/{post.request_id}/reactions/{quote(EMOJI[status])}/@me")
        now = self._now()
        resets = self._reactions_reset_at | {messages: now + api.seconds_until_next_call(response)}
        self._reactions_reset_at = {channel: at for channel, at in resets.items() if at > now}

    def _messages(self, address: Address) -> str:
        return f"/channels/{address.thread or self._channel(address.room)}/messages"

    def _channel(self, room: str) -> str:
        """Return a room's channel id. For a direct chat, open it: Discord returns the same id each time."""
        person = room.removeprefix(MANIFEST.direct_chat_prefix)
        return room if person == room else self._make("POST", "/users/@me/channels", json={"recipient_id": person})

    def _webhook(self, token: str) -> str:
        return f"/webhooks/{self._app.id}/{token}"

    def _make(self, method: str, path: str, **request: Any) -> str:
        return self._call(method, path, **request).json(Identified).id

    def _call(self, method: str, path: str, **request: Any) -> http.Response:
        return api.call(self._credentials, method, path, **request)


def _message(part: Part) -> dict[str, object]:
    """Build a message. Without `allowed_mentions`, Discord would ping whomever the text names, on an edit too."""
    buttons = [{"type": 2, "style": 2, "label": label, "custom_id": value} for label, value in part.buttons]
    named = [id_ for id_ in part.may_ping if f"<@{id_}>" in part.text]
    pinged = dict.fromkeys([part.mention.id, *named] if part.mention else named)
    return {
        "content": _content(part),
        "allowed_mentions": {"parse": [], "users": list(pinged)[:_MOST_PINGS]},
        "components": [{"type": 1, "components": buttons}] if buttons else [],
        "flags": _NO_PREVIEW,
    }


def _content(part: Part) -> str:
    return f"<@{part.mention.id}>\n{part.text}" if part.mention else part.text


def _idempotency_key(post: Post) -> dict[str, object]:
    return {"nonce": hashlib.sha256(post.part_id.encode()).hexdigest()[:25], "enforce_nonce": True}


def _is(message: _Shown, part: Part | Upload) -> bool:
    if isinstance(part, Upload):  # Discord changes a file's name
        return any(file.size == part.size for file in message.attachments)
    return message.content.strip() == _content(part).strip()


@contextmanager
def _retrying_if_early(post: Post) -> Iterator[None]:
    """Retry if Discord does not know the interaction yet: a post can overtake the ingress's response."""
    try:
        yield
    except http.Declined as refusal:
        if refusal.code in (api.UNKNOWN_WEBHOOK, api.UNKNOWN_MESSAGE) and post.tries < _TRIES_TOO_EARLY:
            raise RateLimited(1) from None
        raise


connect = DiscordOutbound
