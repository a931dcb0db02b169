"""One change to a room: what is written, and who is told."""

from collections.abc import Iterable
from typing import NamedTuple

from threadcrew.domain.federation.peer_messages import Send
from threadcrew.domain.task.effects import Announce
from threadcrew.domain.webchat.rooms import Entry, Room
from threadcrew.platforms.web import events
from threadcrew.store import Store, retrying

_SEATS_A_BATCH = 50


def appended(room: Room, entry: Entry, now: float) -> tuple[Room, Entry]:
    return room.replace(last=room.last + 1, active_at=now), entry.replace(id=room.last + 1, at=now)


class Write(NamedTuple):
    """A change to a room. The room and the peer messages must be committed in one transaction."""

    room: Room
    peer_messages: list[Send]
    announcements: list[Announce]


def write(
    store: Store, room: Room, now: float, entry: Entry | None, before: Entry | None = None, also: Iterable[str] = ()
) -> Write:
    """Prepare any change to a room. `also` has the accounts that it removes, which are notified too."""
    connections = store.accounts.connections([*room.accounts, *also], now)
    announcements = [Announce(connections, room.id, room.version + 1)] if connections else []
    if not room.guests or room.closed_at:
        return Write(room.replace(untold=0), [], announcements)
    return Write(*events.of_change(store, room, entry, before), announcements)


def seat(store: Store, room: str, accounts: list[str], now: float) -> None:
    """Index a room for its new members. Call it before the change that adds them, which cannot hold so many writes."""
    for start in range(0, len(accounts), _SEATS_A_BATCH):
        batch = store.batch(now)
        for account in accounts[start : start + _SEATS_A_BATCH]:
            batch.put_seat(account, room)
        retrying(batch.commit)
