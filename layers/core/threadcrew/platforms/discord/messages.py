"""Channels, people, files and messages as Discord gives them."""

from datetime import datetime
from typing import Annotated

import msgspec

from threadcrew.domain.messages.message import Address, Attachment, Author, Message, Quote
from threadcrew.domain.people.person import GUEST, MEMBER
from threadcrew.domain.record import Record
from threadcrew.platforms import content
from threadcrew.platforms.content import Node, node, nodes, string
from threadcrew.platforms.discord.embeds import EmbedReader

PRIVATE_THREAD = 12

_THREADS = (10, 11, 12)
_EPOCH_MS = 1_420_070_400_000
_IS_GUEST = 1 << 4
_SAID = (0, 19, 20, 23)  # plain, a reply, and the responses to commands
_THREAD_STARTER = 21
_FORWARD = 1

Id = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,20}$")]


def made_at(snowflake: str) -> float:
    return ((int(snowflake) >> 22) + _EPOCH_MS) / 1000


def snowflake_at(moment: float) -> str:
    return str((int(moment * 1000) - _EPOCH_MS) << 22)


class Identified(Record, frozen=True):
    """Anything of which we need only the id."""

    id: Id


class Channel(Record, frozen=True):
    id: Id
    type: int = 0
    parent_id: Id | None = None

    @property
    def parent(self) -> str | None:
        """A thread's channel, or None. For a channel, `parent_id` is only its category."""
        return self.parent_id if self.type in _THREADS else None


class User(Record, frozen=True):
    id: Id
    username: str = ""
    global_name: str | None = None
    bot: bool = False


class Member(Record, frozen=True):
    user: User | None = None
    nick: str | None = None
    roles: tuple[Id, ...] = ()
    flags: int = 0


def author_of(user: User, member: Member | None) -> Author:
    name = (member and member.nick) or user.global_name or user.username
    roles = () if member is None else (GUEST if member.flags & _IS_GUEST else MEMBER, *member.roles)
    return Author(user.id, name, roles=roles)


class DiscordMessage(Record, frozen=True):
    id: Id
    author: User
    type: int = 0
    member: Member | None = None
    edited_timestamp: datetime | None = None
    fields: Node = {}
    """The raw message, as Discord sent it."""

    @classmethod
    def of(cls, fields: object) -> "DiscordMessage":
        return msgspec.convert(node(fields) | {"fields": fields}, cls)

    @property
    def is_said(self) -> bool:
        return self.type in _SAID

    @property
    def referenced(self) -> "DiscordMessage | None":
        """The message that this one replies or points to."""
        return next(iter(content.decodable([self.fields.get("referenced_message")], DiscordMessage.of)), None)

    @property
    def original(self) -> "DiscordMessage":
        """This message or, for the pointer that begins a thread, the channel's message that it points to."""
        return (self.type == _THREAD_STARTER and self.referenced) or self

    def names(self, us: str, our_role: str | None) -> bool:
        """Whether the message mentions us or replies to us. A forward does neither, whatever its original did."""
        if self._is_forward:
            return False
        users = [string(user, "id") for user in nodes(self.fields.get("mentions"))]
        has_our_role = our_role is not None and our_role in content.items(self.fields.get("mention_roles"))
        return has_our_role or us in users or bool((replied := self.referenced) and replied.author.id == us)

    def as_message(self, address: Address, *our_ids: str) -> Message:
        reader, replied = EmbedReader(our_ids), None if self._is_forward else self.referenced
        text, forwards = self._text(reader), self._forwards(reader, address)
        forwarded = (file for forward in forwards for file in forward.attachments)
        return Message(
            key=self.id,
            id=self.id,
            address=address,
            author=author_of(self.author, self.member),
            text=text,
            sent_at=made_at(self.id),
            order=self.id.zfill(20),
            quote=replied._as_quote(reader) if replied else None,
            attachments=(*files_of(self.fields.get("attachments")), *forwarded),
            forwards=(*forwards, *(replied._forwards(reader, address) if replied else ()), *self._previews(reader)),
            mentions=reader.mentions,
        )

    @property
    def _is_forward(self) -> bool:
        return node(self.fields.get("message_reference")).get("type") == _FORWARD

    def _text(self, reader: EmbedReader) -> str:
        """Return the text, with the embeds only for an app. A person's embeds are link previews."""
        return content.bounded(reader.body(self.fields, nodes(self.fields.get("embeds")) if self.author.bot else []))

    def _as_quote(self, reader: EmbedReader) -> Quote:
        name = author_of(self.author, self.member).name
        return Quote(self._text(reader), name, self.id, files_of(self.fields.get("attachments")))

    def _previews(self, reader: EmbedReader) -> list[Quote]:
        """Return link previews as quotations, since their words are a page's and not the author's."""
        embeds = [] if self.author.bot else nodes(self.fields.get("embeds"))[: content.MOST_QUOTATIONS]
        sites = (string(embed.get("provider"), "name") or string(embed, "url") for embed in embeds)
        texts = (content.bounded(reader.embed(embed)) for embed in embeds)
        return [Quote(text, site, is_forward=True) for text, site in zip(texts, sites, strict=True) if text]

    def _forwards(self, reader: EmbedReader, address: Address) -> list[Quote]:
        """Return forwards as quotations. A snapshot has no author, so a mention looks up the original's."""
        reference, forwards = self.fields.get("message_reference"), []
        channel, id_ = string(reference, "channel_id"), string(reference, "message_id")
        has_origin = all(part.isascii() and part.isdigit() and len(part) <= 20 for part in (channel, id_))
        is_here = has_origin and channel in (address.room, address.thread)
        for snapshot in nodes(self.fields.get("message_snapshots"))[: content.MOST_QUOTATIONS]:
            original = node(snapshot.get("message"))
            text = content.bounded(reader.body(original, nodes(original.get("embeds"))))
            writer = reader.mention("writer", f"{channel}/{id_}") if has_origin else ""
            files = files_of(original.get("attachments"))
            forwards.append(Quote(text, writer, id_ if is_here else "", files, is_forward=True))
        return forwards


def files_of(attachments: object) -> tuple[Attachment, ...]:
    return tuple(
        Attachment(
            string(file, "id"),
            string(file, "filename", "id"),
            string(file, "content_type").partition(";")[0],
            content.integer(file, "size"),
            string(file, "url"),
            is_voice="waveform" in file,
        )
        for file in nodes(attachments)
        if string(file, "id")
    )
