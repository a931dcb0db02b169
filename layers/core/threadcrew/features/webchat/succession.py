"""Keeps a group manageable when its admins have been removed from the deployment."""

from functools import partial

from threadcrew.accounts import members
from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit
from threadcrew.domain.webchat.rooms import Room
from threadcrew.features.webchat import room_writes
from threadcrew.platforms.web import inbound
from threadcrew.store import Store
from threadcrew.tasks.commits import commit_and_send
from threadcrew.tasks.transaction import Transaction


def pass_on(deployment: Deployment, account: str) -> None:
    """Gives each of an account's rooms an admin who has access, if it has none. Safe to repeat."""
    rooms = [room for room in deployment.store.rooms.of(account) if _admins(room)]
    gone = members.without_access(deployment.store, {admin for room in rooms for admin in _admins(room)})
    for room in rooms:
        if _admins(room) <= gone:
            commit_and_send(deployment, partial(_pass_on_in, room.id))


def with_an_admin(store: Store, room: Room) -> Room:
    """If no admin has access, promotes the earliest member who has."""
    if not (admins := _admins(room)) or admins - members.without_access(store, admins):
        return room
    gone = members.without_access(store, room.accounts)
    if (heir := next((each for each in room.accounts if each not in gone), None)) is None:
        return room
    room = room.with_member(heir, "admin")
    for admin in admins:
        room = room.with_member(admin, "member")
    return room


def _pass_on_in(room_id: str, transaction: Transaction) -> None:
    room = transaction.store.rooms.get(room_id)
    if room and (changed := with_an_admin(transaction.store, room)) != room:
        (heir,) = _admins(changed)
        room_writes.write(transaction, changed)
        transaction.note(inbound.address(room_id).room_key, Audit("member_set", reason=f"{heir} admin"))


def _admins(room: Room) -> set[str]:
    """Returns the admins of a group or a task room. A mirror has none among our people."""
    return set(filter(room.is_run_by, room.accounts)) if room.is_managed else set()
