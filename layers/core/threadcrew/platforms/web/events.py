"""The events that tell the deployments of a shared room's guests about its changes."""

from collections.abc import Iterable

from threadcrew.domain.federation import room_messages
from threadcrew.domain.federation.peer_messages import Send
from threadcrew.domain.federation.room_messages import Changes, Message, State
from threadcrew.domain.webchat.rooms import Entry, Room, home_of
from threadcrew.store import Store


def of_change(store: Store, room: Room, entry: Entry | None, before: Entry | None) -> tuple[Room, list[Send]]:
    """Build the events for a pending change. Each names the version it follows, as some changes send no event."""
    if entry and before and room_messages.told(entry) == room_messages.told(before):
        return room.replace(untold=room.untold + 1), []
    version = room.version + 1
    event = Changes(room.id, version, {}, room.last, after=room.version - room.untold, version=version)
    if entry:
        event = event.replace(messages=messages(store, [entry.replace(changed=version)]))
    else:
        event = event.replace(state=state(store, room))
    peers = dict.fromkeys(map(home_of, room.guests))
    return room.replace(untold=0), [Send(peer, room_messages.addressed(event, room, peer)) for peer in peers]


def messages(store: Store, entries: Iterable[Entry]) -> tuple[Message, ...]:
    entries = list(entries)
    ours = store.accounts.named(each.author for each in entries if each.sender == "person" and not each.name)
    return tuple(room_messages.told(each, ours[each.author].name if each.author in ours else "") for each in entries)


def state(store: Store, room: Room) -> State:
    ours = store.accounts.named(room.accounts)
    return State(room.name, {id_: ours[id_].name if id_ in ours else each.name for id_, each in room.members.items()})
