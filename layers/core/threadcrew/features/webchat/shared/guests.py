"""At a room's home: who of other deployments is invited to it, and who is in it."""

import secrets
from collections.abc import Iterable, Mapping

from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit
from threadcrew.domain.denials import Denial
from threadcrew.domain.federation.peer_messages import Objection, Send
from threadcrew.domain.federation.peers import Peer
from threadcrew.domain.federation.room_messages import Accept, Ended, Invite, Leave
from threadcrew.domain.federation.shared_rooms import MOST_GUESTS_OF_A_PEER, Invited, LastDecision
from threadcrew.domain.people.accounts import INVITATION_LASTS_S, Account
from threadcrew.domain.webchat.rooms import MOST_MEMBERS, Member, Room, account_at, address, home_of
from threadcrew.features.webchat import membership, room_writes
from threadcrew.features.webchat.shared import parties
from threadcrew.platforms.web import inbound
from threadcrew.store import Store
from threadcrew.tasks import revocation
from threadcrew.tasks.commits import commit_and_send
from threadcrew.tasks.transaction import Transaction

MOST_PEERS_OF_A_ROOM = 10


def invite(deployment: Deployment, by: Account, room_id: str, guest: str) -> None:
    """Invites a guest. A repeat sends the same invitation again."""

    def work(transaction: Transaction) -> None:
        store, now = transaction.store, transaction.now
        room = membership.run_by(store, room_id, by)
        if room.kind != "group":
            raise Denial("conflict", "not_a_group", "Only a group can have people of other deployments.")
        if (peer := store.peers.present(home_of(guest))) is None:
            raise Denial("missing", "no_such_peer", f"There is no peer named {home_of(guest)}.")
        update = GuestUpdate(transaction, room)
        update.drop_lapsed()
        if not update.room.has(guest):
            invited = update.invite(peer, guest, Invited(secrets.token_hex(12), now + INVITATION_LASTS_S), by)
            url = store.peers.our_address(transaction.settings.url)
            about = account_at(guest), invited.id, room.name, by.name, invited.expires_at, url
            transaction.send(Send(peer.name, Invite(room.id, *about)))
        update.save()

    commit_and_send(deployment, work)


def remove(deployment: Deployment, by: Account, room_id: str, guest: str) -> None:
    """Removes a guest, or withdraws their invitation."""

    def work(transaction: Transaction) -> None:
        update = GuestUpdate(transaction, membership.run_by(transaction.store, room_id, by))
        update.end_access([guest], "removed", by.id)
        update.save()

    commit_and_send(deployment, work)


def invited(store: Store, room: Room, now: float) -> dict[str, Invited]:
    return {guest: each for guest, each in store.shared.sharing(room.id).invited.items() if now < each.expires_at}


def before_closing(transaction: Transaction, room: Room) -> None:
    """Ends the guests' access to a room that is closing. The caller writes the room."""
    if room.kind == "group" and transaction.settings.federation.name:
        update = GuestUpdate(transaction, room.replace(closed_at=transaction.now))
        update.drop_lapsed()
        update.save()


def sweep(transaction: Transaction, room_id: str) -> None:
    if room := transaction.store.rooms.get(room_id):
        update = GuestUpdate(transaction, room)
        update.drop_lapsed()
        update.save()


def accepted(transaction: Transaction, peer: Peer, accept: Accept) -> None:
    guest = address(accept.account, peer.name)
    if room := transaction.store.rooms.get(accept.room):
        update = GuestUpdate(transaction, room)
        update.drop_lapsed()
        is_in = update.admit(peer, guest, accept)
        if is_in or update.has_changed:
            update.save()
        if is_in:
            return
    transaction.send(Send(peer.name, Ended(accept.room, {accept.account: accept.invitation})))


def left(transaction: Transaction, peer: str, leave: Leave, why: str = "left") -> None:
    """Drops guests who have left, or have declined their invitations."""
    if room := transaction.store.rooms.get(leave.room):
        update = GuestUpdate(transaction, room)
        if gone := update.holding(peer, leave.seats):
            update.drop(gone, why)
            update.save()


def undeliverable(transaction: Transaction, peer: str, invite: Invite, why: Objection) -> None:
    sharing, guest = transaction.store.shared.sharing(invite.room), address(invite.account, peer)
    if (known := sharing.invited.get(guest)) and known.id == invite.invitation:
        failed = sharing.replace(invited=sharing.invited | {guest: known.replace(failure=why)})
        transaction.also(lambda batch: batch.put_sharing(failed))


def seated(store: Store, peer: Peer | None, room_id: str, seats: Mapping[str, str]) -> tuple[Room | None, set[str]]:
    """Returns the room and the accounts whose invitations still seat them in it. The room is None if none does."""
    room = store.rooms.get(room_id)
    if not (peer and room) or room.closed_at:
        return None, set()
    guests = {account: room.guests.get(address(account, peer.name)) for account in seats}
    present = {account for account, guest in guests.items() if guest and guest.invitation == seats[account]}
    is_theirs = present and parties.is_same(store.shared.sharing(room.id).parties.get(peer.name), peer)
    return (room, present) if is_theirs else (None, set())


class GuestUpdate:
    """One change to a room's guests and invitations."""

    def __init__(self, transaction: Transaction, room: Room) -> None:
        self._transaction = transaction
        self._sharing = transaction.store.shared.sharing(room.id)
        self._stored = room, self._sharing
        self._is_news = False
        self.room = room

    @property
    def has_changed(self) -> bool:
        return (self.room, self._sharing) != self._stored

    def holding(self, peer: str, seats: Mapping[str, str]) -> list[str]:
        held = self._invitations()
        return [guest for account, id_ in seats.items() if held.get(guest := address(account, peer)) == id_]

    def drop_lapsed(self) -> None:
        sharing, store, now = self._sharing, self._transaction.store, self._transaction.now
        lost = {name for name, party in sharing.parties.items() if not parties.is_present(store, party)}
        self.drop([guest for guest in self._invitations() if home_of(guest) in lost], "peer_removed")
        unexpired = {guest: each for guest, each in self._sharing.invited.items() if now < each.expires_at}
        self._sharing = self._sharing.replace(invited=unexpired)
        if self.room.closed_at and sharing.version:
            self.end_access(self._invitations(), "room_closed")

    def invite(self, peer: Peer, guest: str, new: Invited, by: Account) -> Invited:
        sharing, everyone = self._sharing, {*self._invitations(), guest}
        if sum(home_of(each) == peer.name for each in everyone) > MOST_GUESTS_OF_A_PEER:
            limit = f"A room has at most {MOST_GUESTS_OF_A_PEER} people of one peer, with those who are invited."
            raise Denial("conflict", "too_many_guests", limit)
        if len(set(map(home_of, everyone))) > MOST_PEERS_OF_A_ROOM:
            raise Denial("conflict", "too_many_peers", f"A room is shared with at most {MOST_PEERS_OF_A_ROOM} peers.")
        if len(everyone | self.room.members.keys()) > MOST_MEMBERS:
            raise Denial("conflict", "too_many_members", f"A room has at most {MOST_MEMBERS} members.")
        known = sharing.parties.get(peer.name)
        party = known if known and parties.is_same(known, peer) else parties.of(peer)
        invitation = sharing.invited.get(guest, new).replace(failure=None)
        self._sharing = sharing.replace(
            parties={**sharing.parties, peer.name: party}, invited=sharing.invited | {guest: invitation}
        )
        self._note(Audit("guest_invited", by.id, reason=guest))
        return invitation

    def admit(self, peer: Peer, guest: str, accept: Accept) -> bool:
        """Admits an invited guest. One who is in already has missed the event that said so, and gets another."""
        room, sharing = self.room, self._sharing
        if room.closed_at or not self.holding(peer.name, {accept.account: accept.invitation}):
            return False
        if not room.has(guest):
            if len(room.members) >= MOST_MEMBERS:
                self.drop([guest], "room_full")
                return False
            member = Member("member", room.last, parties.name(accept.name), accept.invitation)
            self.room = room.replace(members=room.members | {guest: member})
            self._sharing = sharing.replace(
                parties=sharing.parties | {peer.name: parties.of(peer, accept.url)},
                invited={each: invited for each, invited in sharing.invited.items() if each != guest},
                decided=sharing.decided | {guest: LastDecision()},
            )
            self._note(Audit("guest_joined", guest))
        self._is_news = True
        return True

    def end_access(self, guests: Iterable[str], why: str, actor: str | None = None) -> None:
        held = self._invitations()
        leaving = {guest: held[guest] for guest in guests if guest in held}
        for peer in dict.fromkeys(map(home_of, leaving)):
            seats = {account_at(guest): id_ for guest, id_ in leaving.items() if home_of(guest) == peer}
            self._transaction.send(Send(peer, Ended(self.room.id, seats)))
        self.drop(leaving, why, actor)

    def drop(self, guests: Iterable[str], why: str, actor: str | None = None) -> None:
        gone, room, sharing = list(guests), self.room, self._sharing
        self._is_news |= any(map(room.has, gone))
        self.room = room.replace(members={id_: each for id_, each in room.members.items() if id_ not in gone})
        self._sharing = sharing.replace(invited={id_: each for id_, each in sharing.invited.items() if id_ not in gone})
        for guest in gone:
            event = "guest_left" if guest in room.members else "invitation_ended"
            self._note(Audit(event, actor, reason=f"{guest} {why}"))

    def save(self) -> None:
        held, sharing = self._invitations(), self._sharing
        peers = set(map(home_of, held))
        kept = sharing.replace(
            parties={name: party for name, party in sharing.parties.items() if name in peers},
            decided={guest: each for guest, each in sharing.decided.items() if guest in held},
        )
        self._transaction.also(lambda batch: batch.put_sharing(kept))
        if any(member.loan and guest not in held for guest, member in self._stored[0].guests.items()):
            revocation.review_guests(self._transaction, self.room.id)
        if self._is_news:
            room_writes.write(self._transaction, self.room)

    def _invitations(self) -> dict[str, str]:
        """Returns the invitation's id for each guest, joined or only invited."""
        invited = {guest: each.id for guest, each in self._sharing.invited.items()}
        return invited | {guest: member.invitation for guest, member in self.room.guests.items()}

    def _note(self, audit: Audit) -> None:
        self._transaction.note(inbound.address(self.room.id).room_key, audit)
