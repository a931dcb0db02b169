"""At a person's own deployment: their invitations to rooms elsewhere. A peer learns nothing until they answer."""

import hashlib
from collections.abc import Callable

from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit
from threadcrew.domain.denials import Denial
from threadcrew.domain.federation.peer_messages import MESSAGE_LASTS_S, Objection, Send
from threadcrew.domain.federation.peers import Peer
from threadcrew.domain.federation.room_messages import Accept, Invite, Leave
from threadcrew.domain.federation.shared_rooms import Invitation, Invitations
from threadcrew.domain.people.accounts import INVITATION_LASTS_S, Account
from threadcrew.domain.webchat.rooms import MOST_ROOMS
from threadcrew.features.webchat import room_writes
from threadcrew.features.webchat.shared import parties
from threadcrew.store import Store
from threadcrew.tasks.commits import commit_and_send
from threadcrew.tasks.transaction import Transaction

MOST_FROM_A_PEER = 10
MOST_OF_A_PERSON = 50


def id_of(invitation: Invitation) -> str:
    return hashlib.sha256(f"{invitation.home.name}\n{invitation.room}\n{invitation.id}".encode()).hexdigest()[:20]


def of(store: Store, account: Account, now: float) -> list[Invitation]:
    known = store.shared.invitations(account.id, now).entries
    return [each for each in known if each.state != "spent" and parties.is_present(store, each.home)]


def accept(deployment: Deployment, by: Account, invitation_id: str) -> None:
    """Accepts an invitation. The mirror is made when the home's first event names this account."""

    def rule(transaction: Transaction, invitation: Invitation) -> Invitation:
        if invitation.state == "void":
            raise Denial("conflict", "invitation_void", "That invitation is no longer good.")
        if transaction.store.rooms.seats(by.id, MOST_ROOMS) >= MOST_ROOMS:
            raise Denial("conflict", "too_many_rooms", f"You are in {MOST_ROOMS} rooms, and have to leave one first.")
        url = transaction.store.peers.our_address(transaction.settings.url)
        acceptance = Accept(invitation.room, by.id, invitation.id, by.name, url)
        transaction.send(Send(invitation.home.name, acceptance))
        return invitation.replace(state="accepted", failure=None, expires_at=transaction.now + MESSAGE_LASTS_S)

    _answer(deployment, by, invitation_id, "invitation_accepted", rule)


def decline(deployment: Deployment, by: Account, invitation_id: str) -> None:
    def rule(transaction: Transaction, invitation: Invitation) -> None:
        transaction.send(Send(invitation.home.name, Leave(invitation.room, {by.id: invitation.id})))

    _answer(deployment, by, invitation_id, "invitation_declined", rule)


def arrived(transaction: Transaction, peer: Peer, invite: Invite) -> None:
    mirror = transaction.store.shared.mirror(peer.name, invite.room)
    if mirror and (seat := mirror.seats.get(invite.account)) and seat.invitation == invite.invitation:
        return
    until = min(invite.expires_at, transaction.now + INVITATION_LASTS_S)
    about = parties.name(invite.name), parties.name(invite.inviter)
    new = Invitation(invite.invitation, parties.of(peer, invite.url), invite.room, until, *about)
    _add(transaction, invite.account, new)


def ended(transaction: Transaction, peer: Peer, room: str, account: str, id_: str) -> None:
    known = transaction.store.shared.invitations(account, transaction.now)
    if (old := known.named(peer.name, room, id_)) is None:
        until = transaction.now + INVITATION_LASTS_S
        _add(transaction, account, Invitation(id_, parties.of(peer), room, until, state="spent"))
    elif old.state in ("open", "accepted"):
        write(transaction, known.replacing(old, old.spent() if old.state == "open" else old.replace(state="void")))


def undeliverable(transaction: Transaction, peer: str, acceptance: Accept, why: Objection) -> None:
    known = transaction.store.shared.invitations(acceptance.account, transaction.now)
    if old := known.named(peer, acceptance.room, acceptance.invitation):
        write(transaction, known.replacing(old, old.replace(failure=why)))


def write(transaction: Transaction, invitations: Invitations) -> None:
    transaction.also(lambda batch: batch.put_invitations(invitations))
    room_writes.announce(transaction, [invitations.account])


def _add(transaction: Transaction, account_id: str, new: Invitation) -> None:
    """Stores an invitation, unless its account is gone or at a limit. Spent ones have a count of their own."""
    store, account = transaction.store, transaction.store.accounts.get(account_id)
    if account is None or store.people.get(account.identity).removed:
        return
    known = store.shared.invitations(account.id, transaction.now)
    if known.named(new.home.name, new.room, new.id):
        return
    alike = [each for each in known.entries if (each.state == "spent") == (new.state == "spent")]
    theirs = [each for each in alike if each.home.name == new.home.name]
    if len(theirs) < MOST_FROM_A_PEER and len(alike) < MOST_OF_A_PERSON:
        write(transaction, known.replacing(None, new))
    elif new.state == "spent":
        write(transaction, known.replacing((theirs or alike)[0], new))


def _answer(
    deployment: Deployment,
    by: Account,
    invitation_id: str,
    event: str,
    rule: Callable[[Transaction, Invitation], Invitation | None],
) -> None:
    def work(transaction: Transaction) -> None:
        known = transaction.store.shared.invitations(by.id, transaction.now)
        old = next((each for each in known.entries if id_of(each) == invitation_id), None)
        if old is None or old.state == "spent" or not parties.is_present(transaction.store, old.home):
            raise Denial("missing", "no_such_invitation", "That invitation has expired, or has been withdrawn.")
        write(transaction, known.replacing(old, rule(transaction, old)))
        transaction.note(by.identity, Audit(event, by.id, reason=f"{old.home.name} {old.room}"))

    commit_and_send(deployment, work)
