"""What a member may do in a channel, worked out as Discord does. The role @everyone has its guild's id."""

from collections.abc import Collection
from functools import reduce
from operator import or_
from typing import Annotated

import msgspec

from threadcrew.domain.record import Record

ADMINISTRATOR, MANAGE_THREADS = 1 << 3, 1 << 34
_VIEW, _READ_HISTORY = 1 << 10, 1 << 16
_VIEW_AND_READ_HISTORY = _VIEW | _READ_HISTORY
_ALL = -1

_Bits = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,100}$")]


class Overwrite(Record, frozen=True):
    id: str
    allow: _Bits
    deny: _Bits


class Room(Record, frozen=True):
    permission_overwrites: tuple[Overwrite, ...] = ()


class Role(Record, frozen=True):
    id: str
    permissions: _Bits
    name: str = ""


class Guild(Record, frozen=True):
    roles: tuple[Role, ...]
    owner_id: str | None = None


def in_room(guild_id: str, guild: Guild, room: Room, person: str = "", roles: Collection[str] = ()) -> int:
    """Return a person's permissions, or else @everyone's. Overwrites apply for @everyone, roles, then the person."""
    allowed = reduce(or_, (int(role.permissions) for role in guild.roles if role.id in (guild_id, *roles)), 0)
    if allowed & ADMINISTRATOR or (person and person == guild.owner_id):
        return _ALL
    for ids in ([guild_id], roles, [person]):
        overwrites = [each for each in room.permission_overwrites if each.id in ids]
        allowed &= ~reduce(or_, (int(each.deny) for each in overwrites), 0)
        allowed |= reduce(or_, (int(each.allow) for each in overwrites), 0)
    return allowed


def is_open_to_all(guild_id: str, guild: Guild, room: Room) -> bool:
    """Whether @everyone can read a channel's history, and no overwrite takes that from a role or a person."""
    is_denied = any(int(each.deny) & _VIEW_AND_READ_HISTORY for each in room.permission_overwrites)
    return not is_denied and in_room(guild_id, guild, room) & _VIEW_AND_READ_HISTORY == _VIEW_AND_READ_HISTORY


def hides_history(guild_id: str, guild: Guild, room: Room) -> bool:
    """Whether @everyone, or a role or person with an overwrite, can see a channel and is kept from its history."""
    overwrites = room.permission_overwrites
    if in_room(guild_id, guild, room) & _VIEW_AND_READ_HISTORY == _VIEW:
        return True
    if any(int(each.deny) & _VIEW_AND_READ_HISTORY == _READ_HISTORY for each in overwrites):
        return True
    is_denied = any(each.id == guild_id and int(each.deny) & _READ_HISTORY for each in overwrites)
    return is_denied and any(int(each.allow) & _VIEW_AND_READ_HISTORY == _VIEW for each in overwrites)
