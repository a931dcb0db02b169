"""At a mirror: our people's requests to the room's home. Each is kept until the room shows its result."""

from threadcrew.deployment import Deployment
from threadcrew.domain.denials import Denial
from threadcrew.domain.federation.peer_messages import Objection
from threadcrew.domain.federation.room_messages import Outcome
from threadcrew.domain.federation.shared_rooms import Action, GuestRequest
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.webchat.rooms import Entry, Room
from threadcrew.features.webchat import membership
from threadcrew.features.webchat.shared import parties
from threadcrew.features.webchat.shared.mirror_update import MirrorUpdate
from threadcrew.store import Store
from threadcrew.tasks.commits import commit_and_send
from threadcrew.tasks.transaction import Transaction

MOST_GUEST_REQUESTS = 50
MOST_CHARS = 200_000
"""The limits on one person's waiting and refused requests in one mirror."""


def submit(transaction: Transaction, room: Room, action: Action, entry: Entry) -> None:
    """Queues a request. A repeated send is ignored while it is pending, and tried again if it has failed."""
    update = MirrorUpdate.of(transaction, room, entry.author)
    if not (transaction.settings.federation.name and parties.is_present(transaction.store, update.mirror.home)):
        raise Denial("missing", "no_such_peer", f"{room.home} is no longer a peer.")
    backlog, seat = update.backlog(entry.author).pending_at(update.mirror.at), update.mirror.seats[entry.author]
    if action == "send":
        others = backlog.without_send(entry.client_id)
        if any(not each.failure for each in backlog.errands if each not in others.errands):
            return
        backlog = others
    if action == "press" and any(each.is_waiting and each.entry == entry for each in backlog.errands):
        return
    requests = (*backlog.errands, GuestRequest(seat.errands + 1, action, entry, transaction.now))
    if len(requests) > MOST_GUEST_REQUESTS or sum(len(each.entry.text) for each in requests) > MOST_CHARS:
        raise Denial("conflict", "too_much_pending", f"Too much of yours is waiting for {room.home}, or has failed.")
    seats = update.mirror.seats | {entry.author: seat.replace(errands=seat.errands + 1)}
    update.mirror = update.mirror.replace(seats=seats)
    update.put_backlog(backlog.replace(errands=requests))
    if action in ("send", "edit"):
        update.translator.remember(entry)
    update.save()


def press(transaction: Transaction, room: Room, by: Account, pressed: Entry, value: str) -> None:
    """Queues a press. Only a home that takes presses sends buttons."""
    if (button := next((each for each in pressed.buttons if each[1] == value), None)) is None:
        raise Denial("invalid", "no_such_button", "That message no longer has that button.")
    submit(transaction, room, "press", Entry("person", by.id, button[0], buttons=(button,), id=pressed.id))


def of(store: Store, room: Room, account: Account) -> tuple[GuestRequest, ...]:
    mirror = store.shared.mirror(room.home, room.origin) if room.home else None
    if mirror is None or account.id not in mirror.seats:
        return ()
    backlog = store.shared.backlog(room.id, account.id).pending_at(mirror.at)
    return backlog.errands if backlog.invitation == mirror.seats[account.id].invitation else ()


def discard(deployment: Deployment, by: Account, room_id: str, number: int) -> None:
    def work(transaction: Transaction) -> None:
        if not (room := membership.joined(transaction.store, room_id, by)).home:
            return
        update = MirrorUpdate.of(transaction, room, by.id)
        backlog = update.backlog(by.id)
        if any(each.number == number and not each.failure for each in backlog.errands):
            raise Denial("conflict", "on_its_way", "That may have arrived already.")
        update.put_backlog(backlog.replace(errands=tuple(each for each in backlog.errands if each.number != number)))
        update.save()

    commit_and_send(deployment, work)


def leave(transaction: Transaction, room: Room, by: Account) -> None:
    update = MirrorUpdate.of(transaction, room, by.id)
    update.leave([by.id], "left", by.id)
    update.save()


def settle(transaction: Transaction, peer: str, outcome: Outcome, *, is_final: bool = True) -> None:
    """Records a request's outcome. The home's answer overrules a returned message, whose duplicate may have arrived."""
    mirror = transaction.store.shared.mirror(peer, outcome.room)
    if not (mirror and (seat := mirror.seats.get(outcome.account)) and seat.invitation == outcome.invitation):
        return
    update, refusal = MirrorUpdate(transaction, mirror), outcome.refusal
    backlog = update.backlog(outcome.account)
    if any(each.number == outcome.number and (is_final or each.is_waiting) for each in backlog.errands):
        failure = refusal and Objection(refusal.cause, parties.name(refusal.words))
        done_in = None if refusal else outcome.version
        update.put_backlog(backlog.with_changes(outcome.number, failure=failure, done_in=done_in))
        update.save()
