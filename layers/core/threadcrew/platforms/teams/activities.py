"""Who sent an activity, where and when. `messages.py` reads what it holds."""

import hashlib
from datetime import UTC, datetime
from typing import Annotated

from msgspec import Meta, field

from threadcrew.domain.messages.message import Address, Author
from threadcrew.domain.people.person import ANONYMOUS
from threadcrew.domain.record import Record
from threadcrew.platforms.teams import GUID, MANIFEST, ids

Guid = Annotated[str, Meta(pattern=rf"(?i)\A{GUID}\Z")]
Id = Annotated[str, Meta(pattern=r"\A[!-~]{1,300}\Z")]

_APPS = "28:"


class Account(Record, frozen=True, rename="camel"):
    id: Id
    """The id that the person has for our bot alone."""
    name: str | None = None
    aad_object_id: Guid | None = None
    role: str | None = None

    @property
    def author(self) -> Author:
        """A person has no roles until the roster gives them. Someone without an account in Entra is anonymous."""
        unknown = MANIFEST.anonymous_prefix + hashlib.sha256(self.id.encode()).hexdigest()[:32]
        if self.id.startswith(_APPS) or self.role == "bot":
            return Author(unknown, self.name or "", is_app=True)
        if self.aad_object_id:
            return Author(self.aad_object_id.lower(), self.name or "")
        return Author(unknown, self.name or "", roles=(ANONYMOUS,))


class _Recipient(Record, frozen=True, rename="camel"):
    is_targeted: bool | None = None


class _Conversation(Record, frozen=True, rename="camel"):
    id: Id
    conversation_type: str | None = None
    tenant_id: Guid | None = None


class _Tenant(Record, frozen=True):
    id: Guid


class _ChannelData(Record, frozen=True, rename="camel"):
    tenant: _Tenant | None = None
    event_type: str | None = None


class Activity(Record, frozen=True, rename="camel"):
    type: str
    id: Id
    service_url: Annotated[str, Meta(max_length=500)]
    conversation: _Conversation
    sender: Account = field(name="from")
    recipient: _Recipient = _Recipient()
    channel_data: _ChannelData = _ChannelData()
    name: str | None = None
    reply_to_id: Id | None = None
    timestamp: datetime | None = None

    @property
    def tenant(self) -> str:
        """The tenant that hosts the conversation, which need not be the sender's."""
        named = self.channel_data.tenant
        if not (tenant := self.conversation.tenant_id or (named and named.id)):
            raise ValueError("an activity has a tenant")
        return tenant.lower()

    @property
    def is_personal(self) -> bool:
        """Whether this is a person's chat with the bot. Two people's chat is shared, whatever its type says."""
        return self.conversation.conversation_type == "personal" and not self.conversation.id.startswith(ids.SHARED)

    def address(self, installation: str) -> Address:
        """A message targeted at the bot is placed in its author's direct chat, so that the answer stays private."""
        if self.is_personal or (self.recipient.is_targeted and self.type != "invoke"):
            return ids.direct_address(installation, self.sender.author.id)
        return ids.shared_address(installation, self.conversation.id)

    @property
    def at(self) -> float:
        if self.timestamp is None:
            return time_of(self.id)
        return self.timestamp.replace(tzinfo=self.timestamp.tzinfo or UTC).timestamp()


def time_of(message_id: str) -> float:
    """When a message was written, since its id is that time in milliseconds. 0 for any other id."""
    return int(message_id) / 1000 if message_id.isdecimal() and len(message_id) < 15 else 0
