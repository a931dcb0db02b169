"""A message as Feishu gives it, in an event or in a chat's history."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Annotated

import msgspec

from threadcrew.domain.messages.message import Address, Author, Mention, Message, Quote, place_of
from threadcrew.domain.people.person import MEMBER, OUTSIDER
from threadcrew.domain.record import Record
from threadcrew.domain.settings import App
from threadcrew.platforms import content
from threadcrew.platforms.content import node, nodes, string
from threadcrew.platforms.feishu import MANIFEST
from threadcrew.platforms.feishu.rich_text import ContentReader

Id = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_-]{1,64}\Z")]
OptionalId = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9_-]{0,64}\Z")]
Milliseconds = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,14}\Z")]

_FORWARD = "merge_forward"
_MORE_FORWARDED = "[The rest of the forwarded messages are too many to read.]"


class Sender(Record, frozen=True):
    id: OptionalId = ""
    """A person's open id. An app has its app id in history, and its bot's open id in an event."""
    sender_type: str = ""
    tenant_key: str = ""
    sender_name: str = ""

    @property
    def is_app(self) -> bool:
        return self.sender_type in ("app", "bot")

    def is_us(self, app: App) -> bool:
        return bool(self.id) and self.id in (app.id, app.user_id)

    def as_author(self, installation: str) -> Author:
        roles = () if self.is_app else roles_of(self.tenant_key, installation)
        return Author(self.id, self.sender_name or self.id or "anonymous", roles=roles, is_app=self.is_app)


class FeishuMessage(Record, frozen=True):
    message_id: Id
    create_time: Milliseconds
    chat_id: OptionalId = ""
    root_id: OptionalId | None = None
    parent_id: OptionalId | None = None
    thread_id: OptionalId | None = None
    upper_message_id: str | None = None
    """Set on the messages inside a merged forward."""
    sender: Sender = Sender()
    msg_type: str = ""
    deleted: bool = False
    update_time: object = None
    message_app_link: object = None
    body: object = None
    mentions: object = None

    @property
    def sent_at(self) -> float:
        return int(self.create_time) / 1000

    @property
    def order(self) -> str:
        return self.create_time.zfill(20)

    @property
    def is_said(self) -> bool:
        """False for a recalled message, and for what Feishu writes itself, such as that someone has joined."""
        return not self.deleted and self.msg_type != "system"

    @property
    def is_forward(self) -> bool:
        return self.msg_type == _FORWARD

    @property
    def is_partial(self) -> bool:
        """Whether an event lacks some of what people see of it."""
        return self.is_forward or self.msg_type == "interactive" or bool(self.quoted_id)

    @property
    def thread_root(self) -> str:
        """The id of its thread's first message, if it is a reply in a thread. See `as_first` for a look-alike."""
        return self.root_id if self.thread_id and self.root_id and self.root_id != self.message_id else ""

    @property
    def quoted_id(self) -> str:
        """The id of the quoted message. A parent that is the thread's root is no quote: every reply has that."""
        return self.parent_id if self.parent_id and self.parent_id != self.thread_root else ""

    def as_first(self) -> "FeishuMessage":
        """Mark this message as no thread's reply. A quoting message looks like one once it has its own thread."""
        return self.replace(root_id=None)

    def within(self, conversation: Address) -> "FeishuMessage":
        """The message as a reply if its root is this conversation's thread, and otherwise as a first message."""
        return self if self.root_id == conversation.thread else self.as_first()

    def conversation(self, room: Address) -> Address:
        """A message in a group begins a thread, in which it is answered."""
        return room.replace(thread=self.thread_root or ("" if is_direct(room) else self.message_id))

    def people(self, app: App) -> dict[str, Mention]:
        """Whom it mentions, by placeholder. An event gives each id as an object, and history as a string."""
        ids = ((each, string(each.get("id"), "open_id") or string(each, "id")) for each in nodes(self.mentions))
        return {
            string(each, "key"): Mention("person", app.user_id if id_ == app.id else id_, string(each, "name"))
            for each, id_ in ids
            if id_ and id_ != "all"
        }

    def as_message(
        self, address: Address, app: App, inside: Sequence["FeishuMessage"] = (), quoted: Sequence["FeishuMessage"] = ()
    ) -> Message:
        """`inside` is what a merged forward holds, and `quoted` the quoted message with what that holds."""
        reader, ours = ContentReader(), Mention("person", app.user_id).token
        text = "" if self.is_forward else self._read(reader, app)
        files, forwards = tuple(reader.files), _forwards(reader, app, inside) if self.is_forward else ()
        quote = Quote(reader.cannot_read("message"), message_id=self.quoted_id) if self.quoted_id else None
        if quoted and quoted[0].is_said:
            # A quote that begins a thread brings its message in from another conversation, as a forward does.
            quote = quoted[0]._as_quote(reader, app).replace(is_forward=address.thread == self.message_id)
            forwards += _forwards(reader, app, quoted[1:]) if quoted[0].is_forward else ()
        message = Message(
            key=key_of(address, self.message_id),
            id=self.message_id,
            address=address,
            author=self.sender.as_author(address.installation),
            text=content.bounded(content.without_mention(text, ours)),
            sent_at=self.sent_at,
            order=self.order,
            quote=quote,
            attachments=files,
            forwards=forwards,
        )
        is_quoted = any(ours in each.text for each in message.quotations)
        return message.replace(mentions=tuple(each for each in reader.mentions if each.token != ours or is_quoted))

    def _read(self, reader: ContentReader, app: App) -> str:
        holder = "" if self.upper_message_id else self.message_id
        return reader.message(self.msg_type, node(self.body).get("content"), self.people(app), holder)

    def _as_quote(self, reader: ContentReader, app: App) -> Quote:
        """A quoted post of ours gets no text here. Intake takes it from our history, which leaves out notices."""
        sender, is_forward = self.sender, bool(self.upper_message_id)
        if sender.is_us(app) and not is_forward:
            return Quote("", message_id=self.message_id)
        text = content.aside("forwarded messages") if self.is_forward else self._read(reader, app)
        files = () if self.is_forward else tuple(reader.files)
        writer = sender.sender_name or (reader.mention("writer", sender.id) if sender.id.startswith("ou_") else "")
        return Quote(content.bounded(text), writer, "" if is_forward else self.message_id, files, is_forward=is_forward)


def roles_of(tenant_key: str, installation: str) -> tuple[str, ...]:
    """Feishu has no guests: whoever is not of the installation's tenant is an outsider."""
    return () if not tenant_key else (MEMBER,) if tenant_key == place_of(installation) else (OUTSIDER,)


def key_of(place: Address, message_id: str) -> str:
    return f"{place.installation}:{message_id}"


def is_direct(place: Address) -> bool:
    return place.room.startswith(MANIFEST.direct_chat_prefix)


def person_in(place: Address) -> str:
    """The person whose direct chat this is, or "" for a group."""
    return place.room.removeprefix(MANIFEST.direct_chat_prefix) if is_direct(place) else ""


def _forwards(reader: ContentReader, app: App, inside: Sequence[FeishuMessage]) -> tuple[Quote, ...]:
    """Reads a merged forward's messages, those of a nested one in its place."""
    said = list(islice(_in_order(inside), content.MOST_QUOTATIONS + 1))
    quotes = [each._as_quote(reader, app) for each in said[: content.MOST_QUOTATIONS]]
    more = [Quote(_MORE_FORWARDED, is_forward=True)] if len(said) > len(quotes) else []
    return (*quotes, *more) or (Quote(reader.cannot_read("forward"), is_forward=True),)


def _in_order(inside: Sequence[FeishuMessage]) -> Iterator[FeishuMessage]:
    ids, held = {each.message_id for each in inside}, dict[str | None, list[FeishuMessage]]()
    for each in sorted(inside, key=lambda each: each.order):
        held.setdefault(each.upper_message_id if each.upper_message_id in ids else None, []).append(each)
    waiting = held.pop(None, [])[::-1]
    while waiting:
        nested = held.pop((each := waiting.pop()).message_id, [])
        waiting += nested[::-1]
        if each.is_said and not nested:
            yield each
