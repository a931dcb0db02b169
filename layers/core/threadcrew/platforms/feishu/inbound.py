"""Verifies and reads Feishu's events and card presses. It makes no call: `lookups` adds what an event leaves out."""

import hmac
import json
import re
from collections.abc import Mapping, Sequence

import msgspec

from threadcrew.domain.messages.inbound import InboundMessage, Overheard, Press
from threadcrew.domain.messages.message import Address, Author, Message
from threadcrew.domain.messages.notes import Note
from threadcrew.domain.record import Record
from threadcrew.domain.settings import App, Credentials
from threadcrew.domain.task.commands import parse_bare, parse_button
from threadcrew.platforms import content
from threadcrew.platforms.content import Node, node, string
from threadcrew.platforms.contract import Inbound
from threadcrew.platforms.events import Amended, Checkpoint, CheckpointQuery, Deactivated, Event, Handshake, WatchQuery
from threadcrew.platforms.feishu import MANIFEST, encryption, places
from threadcrew.platforms.feishu.messages import FeishuMessage, Id, OptionalId, is_direct, key_of, roles_of

RECEIVED, EDITED, RECALLED = "im.message.receive_v1", "im.message.updated_v1", "im.message.recalled_v1"
REACTED, DEPARTED, PRESSED = "im.message.reaction.created_v1", "contact.user.deleted_v3", "card.action.trigger"
JOINED = "im.chat.member.user.added_v1"
CHECKPOINT, CHECKPOINT_QUERY, WATCH_QUERY = "threadcrew.checkpoint", "threadcrew.checkpoint_query", "threadcrew.watch"
"""The types of the events that our listener makes itself."""

_OLDEST_S, _LARGEST_SKEW_S = 8 * 3600, 300
"""Feishu retries for seven hours, perhaps with its first signature. Until then, a replay counts as a duplicate."""
_LARGEST_CHALLENGE = 2_000
_CHALLENGE = re.compile(r"[\w-]{1,200}", re.ASCII)
_TO_EVERYONE = re.compile(r"@all(?![\w-])", re.ASCII)
_TIME = re.compile(r"([0-9]{10})([0-9]{0,9})")
"""Feishu gives times in seconds, milliseconds or microseconds."""


class _Header(Record, frozen=True):
    event_type: str = ""
    event_id: OptionalId = ""
    create_time: object = None
    token: str = ""
    app_id: str = ""
    tenant_key: OptionalId = ""


class _Body(Record, frozen=True):
    header: _Header = _Header()
    event: Node = {}
    type: str = ""
    token: str = ""
    """A challenge and an event of the first schema have their token here, and no header."""
    challenge: str = ""

    @property
    def is_challenge(self) -> bool:
        return self.type == "url_verification"

    @property
    def at(self) -> float:
        return _seconds(self.header.create_time)


class _Person(Record, frozen=True):
    open_id: Id
    tenant_key: str | None = None


class _Recall(Record, frozen=True):
    message_id: Id
    chat_id: Id


class _Join(Record, frozen=True):
    chat_id: Id


class _Reaction(Record, frozen=True):
    message_id: Id
    user_id: _Person


class _Button(Record, frozen=True):
    """The value that `outbound` gives a button."""

    value: str
    room: str = ""
    thread: OptionalId = ""


class _Context(Record, frozen=True):
    open_chat_id: Id


class _Pressed(Record, frozen=True):
    operator: _Person
    context: _Context
    action: Node


class FeishuInbound(Inbound):
    def __init__(self, app: App, credentials: Credentials) -> None:
        self._app, self._key, self._token = app, credentials.encryption_key, credentials.webhook_secret

    def is_authentic(self, headers: Mapping[str, str], body: bytes, now: float) -> bool:
        """Feishu signs everything but its challenge, which is only encrypted."""
        timestamp, nonce = headers.get("x-lark-request-timestamp", ""), headers.get("x-lark-request-nonce", "")
        expected = encryption.signature(self._key, timestamp, nonce, body)
        is_signed = _are_equal(expected, headers.get("x-lark-signature", ""))
        if not (self._key and self._token and (is_signed or len(body) <= _LARGEST_CHALLENGE)):
            return False
        try:
            opened = self._opened(body)
        except (ValueError, RecursionError):
            return is_signed  # `read` refuses it too, and a retry would fail alike
        header = opened.header
        if not _are_equal(self._token, header.token or opened.token) or header.app_id not in ("", self._app.id):
            return False
        age_s = now - (_seconds(timestamp) or opened.at)
        return opened.is_challenge or (is_signed and -_LARGEST_SKEW_S <= age_s <= _OLDEST_S)

    def read(self, body: bytes) -> Event | None:
        opened = self._opened(body)
        if opened.is_challenge:
            if not _CHALLENGE.fullmatch(opened.challenge):
                raise ValueError("a challenge is a plain word")
            return Handshake(json.dumps({"challenge": opened.challenge}))
        if opened.header.event_type in (CHECKPOINT, CHECKPOINT_QUERY):
            return Checkpoint(opened.at) if opened.header.event_type == CHECKPOINT else CheckpointQuery()
        return WatchQuery() if opened.header.event_type == WATCH_QUERY else self._event(opened)

    def notes(self, body: bytes) -> Sequence[Note]:
        """Note only joins and messages that may be for the bot, so that other talk in a group costs no write."""
        opened = self._opened(body)
        if opened.header.event_type == JOINED:
            group = self._tenant(opened).replace(room=msgspec.convert(opened.event, _Join).chat_id)
            return [places.note_of_join(group, opened.at)]
        incoming = self._event(opened)
        if not isinstance(incoming, InboundMessage) or incoming.press:
            return ()
        return places.notes_of(incoming.message, string(opened.event.get("message"), "chat_id"))

    def acknowledge_other(self, body: bytes) -> str:
        """Feishu's client shows an error unless a press is answered with a JSON object."""
        return "{}"

    def _opened(self, body: bytes) -> _Body:
        return content.decode(encryption.decrypt(self._key, body), _Body)

    def _event(self, body: _Body) -> Event | None:
        readers = {RECEIVED: self._received, EDITED: self._edited, RECALLED: _recalled}
        readers |= {REACTED: _reacted, DEPARTED: _departed, PRESSED: _pressed}
        reader = readers.get(body.header.event_type)
        return reader(body, self._tenant(body)) if reader else None

    def _tenant(self, body: _Body) -> Address:
        if not (body.header.tenant_key and body.header.event_id):
            raise ValueError("an event has an id and a tenant")
        return Address("feishu", self._app.installation(body.header.tenant_key), "")

    def _received(self, body: _Body, tenant: Address) -> Event | None:
        said, address = _message_in(body, tenant)
        if said.sender.is_us(self._app) or not said.is_said:
            return None
        message = said.as_message(address, self._app)
        if said.sender.is_app:  # only a look-up gives its app's id
            return Overheard(message, (said.sender.id or "app",), is_partial=True)
        is_mention = any(each.id == self._app.user_id for each in said.people(self._app).values())
        others = tuple(each.token for each in message.mentions)
        incoming = InboundMessage(
            message,
            addressed=is_mention or is_direct(address),
            for_another=message.text.startswith(others) or bool(_TO_EVERYONE.match(message.text)),
            thread_root=said.thread_root or None,
            is_partial=said.is_partial,
        )
        if incoming.addressed or said.thread_root or parse_bare(message.text):
            return incoming
        return Overheard(message, is_partial=said.is_partial)

    def _edited(self, body: _Body, tenant: Address) -> Event | None:
        """An edit cannot change what a message quotes. A card that an app updates is read at the next request."""
        said, address = _message_in(body, tenant)
        if said.sender.is_app or not said.is_said:
            return None
        message, at = said.as_message(address, self._app), _seconds(said.update_time) or body.at
        return Amended(address, message.id, message.sent_at, at, message.text, message.attachments, message.mentions)


def _message_in(body: _Body, tenant: Address) -> tuple[FeishuMessage, Address]:
    """Gives an event's message the shape that it has in history."""
    sent, sender = node(body.event.get("message")), node(body.event.get("sender"))
    writer = {key: string(sender, key) for key in ("sender_type", "tenant_key")}
    shaped: Node = {"sender": writer | {"id": string(sender.get("sender_id"), "open_id")}, "upper_message_id": None}
    shaped |= {"msg_type": string(sent, "message_type"), "body": {"content": sent.get("content")}}
    shaped["deleted"] = sent.get("content") == ""  # the event of a message that has been recalled meanwhile
    said = msgspec.convert(sent | shaped, FeishuMessage)
    if not (said.chat_id and (said.sender.id or said.sender.is_app)):
        raise ValueError("a message has a chat and an author")
    room = MANIFEST.direct_chat_prefix + said.sender.id if sent.get("chat_type") == "p2p" else said.chat_id
    return said, said.conversation(tenant.replace(room=room))


def _recalled(body: _Body, tenant: Address) -> Event | None:
    """Until a look-up says otherwise, the message counts as the first of its thread."""
    recall = msgspec.convert(body.event, _Recall)
    id_, at = recall.message_id, _seconds(body.event.get("recall_time")) or body.at
    address = tenant.replace(room=recall.chat_id, thread=id_)
    return Amended(address, id_, 0, at, key=key_of(address, id_), is_partial=True)


def _reacted(body: _Body, tenant: Address) -> Event | None:
    """Feishu mixes the cases of its emoji's names, as in THUMBSUP and CrossMark, so a trigger may use lower case."""
    if body.event.get("operator_type") != "user":
        return None
    reaction, emoji = msgspec.convert(body.event, _Reaction), string(body.event.get("reaction_type"), "emoji_type")
    id_, person = reaction.message_id, reaction.user_id.open_id
    marked = Message(key_of(tenant, id_), id_, tenant, Author(person, person), "", body.at, "")
    return Overheard(marked, emoji=(emoji, emoji.lower()), is_partial=True) if emoji else None


def _departed(body: _Body, tenant: Address) -> Event | None:
    return Deactivated(tenant.installation, msgspec.convert(body.event.get("object"), _Person).open_id)


def _pressed(body: _Body, tenant: Address) -> Event | None:
    """A card that was forwarded keeps its buttons, so a press counts only for the chat in which it was made."""
    pressed = msgspec.convert(body.event, _Pressed)
    button, person = msgspec.convert(pressed.action.get("value"), _Button), pressed.operator.open_id
    address = tenant.replace(room=pressed.context.open_chat_id)
    if button.room in (address.room, MANIFEST.direct_chat_prefix + person):
        address = tenant.replace(room=button.room, thread=button.thread)
    author = Author(person, person, roles=roles_of(pressed.operator.tenant_key or "", tenant.installation))
    id_, order = body.header.event_id, f"{body.at * 1000:020.0f}"
    message = Message(key_of(address, f"press:{id_}"), "", address, author, "", body.at, order)
    return InboundMessage(message, press=Press(id_, parse_button(button.value)))


def _seconds(time: object) -> float:
    """Returns 0 for anything but a Unix time."""
    return float(f"{found[1]}.{found[2]}") if (found := _TIME.fullmatch(str(time))) else 0


def _are_equal(expected: str, given: str) -> bool:
    return hmac.compare_digest(expected.encode(), given.encode(errors="replace"))


connect = FeishuInbound
