"""Converts between Teams' conversation ids and our addresses.

A room is the id of a channel or group chat without its `19:`, such as `abc@thread.tacv2`. A channel's thread adds
`;messageid=ROOT` to that id. The id of a personal chat says nothing of its person, so its room is made from the
person's id instead.

Teams promises no form for its ids. An id of another form gets a leading dot, and each character that a room's id may
not have is escaped as a dot and two hexadecimal digits.
"""

import re
from urllib.parse import unquote

from threadcrew.domain.messages.message import ROOM_ID, Address
from threadcrew.platforms.teams import MANIFEST

SHARED = "19:"
_THREAD = ";messageid="
_CHANNELS = ("@thread.tacv2", "@thread.skype")


def shared_address(tenant: str, conversation: str) -> Address:
    """The address of a group chat, a channel or a channel's thread."""
    room, _, thread = conversation.partition(_THREAD)
    usual = re.fullmatch(f"{SHARED}({ROOM_ID})", room)
    return Address("teams", tenant, usual[1] if usual else f".{_escaped(room)}", _escaped(thread))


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
    return _unescaped(address.room[1:]) if address.room.startswith(".") else SHARED + address.room


def conversation_id(address: Address) -> str:
    """Teams' id for a group chat, a channel, or a channel's thread. Only channels have threads."""
    return room_id(address) + (_THREAD + _unescaped(address.thread) if address.thread and is_channel(address) else "")


def _escaped(id_: str) -> str:
    return re.sub("[^A-Za-z0-9_@-]", lambda found: f".{ord(found[0]):02x}", id_)


def _unescaped(id_: str) -> str:
    return unquote(id_.replace(".", "%"))
