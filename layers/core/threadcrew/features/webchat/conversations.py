"""One person's conversations with one bot. Each after the first is a room of its own, whose `source` is the first."""

from threadcrew.deployment import Deployment
from threadcrew.domain.bots.facts import flattened
from threadcrew.domain.denials import Denial
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.webchat.rooms import LONGEST_NAME, Entry, Room
from threadcrew.features.webchat import membership, rooms
from threadcrew.store import Store

_TITLE_CANDIDATES = 3
"""How many of a room's first messages may give its title."""


def begin(deployment: Deployment, by: Account, room_id: str, client_id: str) -> Room:
    room = _with_a_bot(deployment.store, by, room_id)
    return rooms.open_further(deployment, by, room, client_id)


def titled(store: Store, by: Account, room_id: str) -> list[tuple[Room, str]]:
    """Lists the conversations, last active first. Titles are not stored, so none outlives its message."""
    first = _with_a_bot(store, by, room_id).first_conversation
    found = [room for room in store.rooms.of(by.id) if room.first_conversation == first]
    openings = store.rooms.openings(found, _TITLE_CANDIDATES)
    return [(room, _title(openings[room.id])) for room in sorted(found, key=lambda room: -room.active_at)]


def _with_a_bot(store: Store, by: Account, room_id: str) -> Room:
    if (room := membership.joined(store, room_id, by)).is_shared:
        raise Denial("conflict", "not_with_a_bot", "Only a chat with a bot has conversations.")
    return room


def _title(entries: list[Entry]) -> str:
    asked = next((entry for entry in entries if entry.sender == "person" and not entry.removed), None)
    return flattened(asked.summary)[:LONGEST_NAME] if asked else ""
