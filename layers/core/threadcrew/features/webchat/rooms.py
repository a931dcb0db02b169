"""Opening rooms, and changing who and which bots are in them."""

import hashlib
from collections.abc import Callable, Iterable, Sequence

from threadcrew.accounts import members
from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit
from threadcrew.domain.denials import Denial
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.phrases import Refusal
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.webchat.rooms import MOST_MEMBERS, MOST_ROOMS, Member, Role, Room
from threadcrew.features.webchat import membership, room_writes, succession
from threadcrew.features.webchat.shared import guest_requests, guests
from threadcrew.platforms.web import inbound, timeline
from threadcrew.store import Store
from threadcrew.tasks.commands import rosters
from threadcrew.tasks.commits import commit, commit_and_send
from threadcrew.tasks.transaction import Transaction


def open_group(deployment: Deployment, by: Account, client_id: str, name: str, others: Sequence[str]) -> Room:
    invited = {members.present(deployment.store, each).id: Member() for each in others if each != by.id}
    return _open(deployment, by, Room(_id("g", by.id, client_id), "group", {by.id: Member("admin")} | invited, name))


def open_direct(deployment: Deployment, by: Account, other: str) -> Room:
    if other == by.id:
        return membership.joined(deployment.store, by.id, by)
    both = sorted((by.id, members.present(deployment.store, other).id))
    return _open(deployment, by, Room(_id("d", *both), "direct", dict.fromkeys(both, Member())))


def open_with_bot(deployment: Deployment, by: Account, bot: str) -> Room:
    if bot == CONCIERGE:
        return membership.joined(deployment.store, by.id, by)
    room, store = Room(_id("b", by.id, bot), "bot", {by.id: Member("admin")}, bot=bot), deployment.store
    if "." in bot:
        commit(deployment, lambda transaction: _refer_to_its_bot(transaction, room, by))
    if why := membership.catalog(store, room, by).objection(bot, store.bots.cards_named([bot]).get(bot)):
        raise Refusal("cannot_talk", reason=why)
    return _open(deployment, by, room)


def open_further(deployment: Deployment, by: Account, beside: Room, client_id: str) -> Room:
    """Opens another conversation with the bot of the room `beside`."""
    id_, source = _id("c", by.id, beside.first_conversation, client_id), beside.first_conversation
    return _open(deployment, by, Room(id_, beside.kind, {by.id: Member("admin")}, bot=beside.bot, source=source))


def rename(deployment: Deployment, by: Account, room_id: str, name: str) -> None:
    _manage(deployment, by, room_id, lambda room, _: room.replace(name=name), Audit("room_renamed"))


def close(deployment: Deployment, by: Account, room_id: str) -> None:
    _manage(deployment, by, room_id, _closed, Audit("room_closed"), allows=lambda room: room.can_be_deleted)


def put_member(deployment: Deployment, by: Account, room_id: str, account: str, role: Role) -> None:
    def rule(room: Room, transaction: Transaction) -> Room:
        changed = room.with_member(members.present(transaction.store, account).id, role)
        _check_seats(transaction.store, changed.members.keys() - room.members.keys())
        transaction.also(lambda batch: batch.put_seat(account, room.id))
        return _within_size(changed)

    _manage(deployment, by, room_id, rule, Audit("member_set", reason=f"{account} {role}"))


def remove_member(deployment: Deployment, by: Account, room_id: str, account: str) -> None:
    """Anyone may leave. The last of our own people to do so closes the room."""

    def rule(room: Room, transaction: Transaction) -> Room:
        transaction.also(lambda batch: batch.delete_seat(account, room.id))
        rest = room.without(account)
        return rest if rest.accounts else _closed(rest, transaction)

    _manage(deployment, by, room_id, rule, Audit("member_removed", reason=account), leaving=account)


def change_bots(deployment: Deployment, by: Account, room_id: str, action: str, bot: str) -> None:
    def work(transaction: Transaction) -> None:
        room = (membership.joined if by.owner else membership.run_by)(transaction.store, room_id, by)
        rosters.change(transaction, membership.catalog(transaction.store, membership.ours(room), by), action, bot)
        room_writes.write(transaction, room)

    commit_and_send(deployment, work)


def _refer_to_its_bot(transaction: Transaction, room: Room, by: Account) -> None:
    """Adds a peer's bot to the chat with it, since such a bot is in no room until it is added."""
    if room.bot not in (catalog := membership.catalog(transaction.store, room, by)).roster.references:
        rosters.change(transaction, catalog, "add", room.bot)


def _open(deployment: Deployment, by: Account, room: Room) -> Room:
    """Opens a room, idempotently: its id is derived from the request."""
    store = deployment.store
    if store.rooms.get(room.id) is None:
        _check_seats(store, _within_size(room).members)
        timeline.seat(store, room.id, list(room.members), deployment.clock())

    def work(transaction: Transaction) -> None:
        if store.rooms.get(room.id) is None:
            room_writes.write(transaction, room.replace(active_at=transaction.now))
            transaction.note(inbound.address(room.id).room_key, Audit("room_opened", by.id, reason=room.kind))

    commit_and_send(deployment, work)
    return membership.joined(store, room.id, by)


def _manage(
    deployment: Deployment,
    by: Account,
    room_id: str,
    rule: Callable[[Room, Transaction], Room],
    audit: Audit,
    leaving: str = "",
    allows: Callable[[Room], bool] = lambda room: room.is_managed,
) -> None:
    def work(transaction: Transaction) -> None:
        room = (membership.joined if leaving == by.id else membership.run_by)(transaction.store, room_id, by)
        if not allows(room):
            raise Denial("conflict", "room_is_fixed", "Only a group or a task room can be changed.")
        if room.home:  # none of ours is its admin, so they are leaving
            guest_requests.leave(transaction, room, by)
        elif (changed := succession.with_an_admin(transaction.store, rule(room, transaction))) != room:
            room_writes.write(transaction, changed, also_tell=filter(None, [leaving]))
            transaction.note(inbound.address(room.id).room_key, audit.replace(actor=by.id))

    commit_and_send(deployment, work)


def _closed(room: Room, transaction: Transaction) -> Room:
    if tasks := transaction.store.tasks.unfinished_in_room(inbound.address(room.id)):
        raise Refusal("room_in_use", task=tasks[0].id)
    guests.before_closing(transaction, room)
    return room.replace(closed_at=transaction.now)


def _within_size(room: Room) -> Room:
    if len(room.members) > MOST_MEMBERS:
        raise Denial("conflict", "too_many_members", f"A room has at most {MOST_MEMBERS} members.")
    return room


def _check_seats(store: Store, accounts: Iterable[str]) -> None:
    for account in accounts:
        if store.rooms.seats(account, MOST_ROOMS) >= MOST_ROOMS:
            name = members.present(store, account).name
            raise Denial("conflict", "too_many_rooms", f"{name} is in {MOST_ROOMS} rooms, and has to leave one first.")


def _id(kind: str, *parts: str) -> str:
    return kind + hashlib.sha256("\n".join(parts).encode()).hexdigest()[:20]
