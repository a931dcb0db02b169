"""Converts between Teams' conversation ids and our addresses.

A room is the id of a channel or group chat, percent-encoded as in Teams' own links. A channel's thread adds
`;messageid=ROOT` to that id. The id of a personal chat says nothing of its person, so its room is made from the
person's id instead.
"""

from urllib.parse import quote, unquote

from threadcrew.domain.messages.message import Address
from threadcrew.platforms.teams import MANIFEST

_THREAD = ";messageid="
_CHANNELS = ("@thread.tacv2", "@thread.skype")


def shared_address(tenant: str, conversation: str) -> Address:
    """The address of a group chat, a channel or a channel's thread."""
    room, _, thread = conversation.partition(_THREAD)
    return Address("teams", tenant, quote(room, safe=""), quote(thread, safe=""))


def direct_address(tenant: str, person: str) -> Address:
    return Address("teams", tenant, MANIFEST.direct_chat_prefix + person)


def person_in(address: Address) -> str | None:
    """The person whose direct chat an address is, if it is one."""
    person = address.room.removeprefix(MANIFEST.direct_chat_prefix)
    return None if person == address.room else person


def is_channel(address: Address) -> bool:
    return room_id(address).endswith(_CHANNELS)


def room_id(address: Address) -> str:
    """Teams' id for the group chat or the whole channel of an address."""
    return unquote(address.room)


def conversation_id(address: Address) -> str:
    """Teams' id for a group chat, a channel, or a channel's thread. Only channels have threads."""
    return room_id(address) + (_THREAD + unquote(address.thread) if address.thread and is_channel(address) else "")
