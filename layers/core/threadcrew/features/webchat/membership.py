"""A room, its messages and its bots, as one account can reach them."""

from threadcrew.domain.bots.catalog import Catalog
from threadcrew.domain.denials import Denial
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.task.origins import Scope
from threadcrew.domain.webchat.rooms import Entry, Room
from threadcrew.platforms.web import inbound
from threadcrew.store import Store


def joined(store: Store, room_id: str, account: Account) -> Room:
    """Returns a room to a member. To anyone else, even an owner, it does not exist."""
    room = store.rooms.get(room_id)
    if room is None or not room.has(account.id):
        raise Denial("missing", "no_such_room", "You have no such room.")
    return room


def run_by(store: Store, room_id: str, account: Account) -> Room:
    room = joined(store, room_id, account)
    if not room.is_run_by(account.id):
        raise Denial("forbidden", "not_an_admin", "Only the room's admins can do that.")
    return room


def ours(room: Room) -> Room:
    if room.home:
        raise Denial("conflict", "is_a_mirror", f"This room is {room.home}'s, and none of our bots is in it.")
    return room


def shown(store: Store, room: Room, entry_id: int, *, to_a_guest: bool = False) -> Entry:
    entry = store.rooms.entry(room.id, entry_id)
    if entry is None or entry.removed or (to_a_guest and not entry.is_for_guests):
        raise Denial("missing", "no_such_message", "That message is no longer there.")
    return entry


def catalog(store: Store, room: Room, account: Account) -> Catalog:
    where = inbound.address(room.id)
    task_room = store.conversations.task_room(where) if room.kind == "task" else None
    author = account.author.replace(linked=store.people.get(account.identity).linked_ids)
    scope = task_room.scope if task_room else Scope(where.installation_key, room.first_conversation)
    return store.bots.catalog(scope, author)
