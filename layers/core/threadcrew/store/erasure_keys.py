"""Where the records that erasure needs live."""

from threadcrew.domain.messages import Address
from threadcrew.domain.tombstones import Tombstone
from threadcrew.store.table import Key

TOMBSTONES = "tombstones"
"""The list of tombstones, by the time at which each is due."""
ATTACHMENTS = "attachments"
"""The list of the web chat's files that have outlived `files_days`, by the time of their message."""


def tombstone(one: Tombstone) -> Key:
    sort = "DELETED" if one.edited_at is None else f"EDITED#{one.edited_at}"
    return Key(f"TOMBSTONE#{one.address.room_key}:{one.message_id}", sort)


def copy(room: Address, message_id: str, name: str = "") -> Key:
    return Key(f"ROOM#{room.room_key}", f"COPY#{message_id}#{name}")
