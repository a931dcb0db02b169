"""One change to a mirror, with the peer messages that follow from it."""

import hashlib
from collections.abc import Iterable
from functools import partial

from threadcrew.domain.audit import Audit
from threadcrew.domain.federation.peer_messages import Body, Send
from threadcrew.domain.federation.room_messages import Fetch, Leave
from threadcrew.domain.federation.shared_rooms import TENDED_EVERY_S, Backlog, Invitation, Mirror, Seat, backoff_s
from threadcrew.domain.messages.tombstones import Tombstone
from threadcrew.domain.people.person import identity
from threadcrew.domain.webchat.rooms import Entry, Member, Room, home_of
from threadcrew.features.webchat import room_writes
from threadcrew.features.webchat.shared.translator import Translator
from threadcrew.platforms.web import inbound
from threadcrew.store import Batch, Conflict
from threadcrew.tasks.eraser import Eraser
from threadcrew.tasks.transaction import Transaction

_QUIET_S = 3600
"""A quiet mirror fetches this often, since no gap reveals that the last event was lost."""
_SOON_S = 55


class MirrorUpdate:
    """Collects changes. `save` always writes the mirror's record, whose version is the optimistic lock for them all."""

    def __init__(self, transaction: Transaction, mirror: Mirror) -> None:
        room = transaction.store.rooms.get(mirror.room) if mirror.room else Room("", "group", {})
        if room is None or room.closed_at:
            raise Conflict  # two reads can see half of another transaction
        self._transaction = transaction
        self._stored = room
        self._backlogs: dict[str, tuple[Backlog, Backlog]] = {}
        """Each account's backlog, as stored and as changed."""
        self._removed: set[tuple[str, str]] = set()
        """The author and client id of each removed message, which a home can show under several ids."""
        self.mirror, self.room = mirror, room
        self.entries: list[Entry] = []

    @classmethod
    def of(cls, transaction: Transaction, room: Room, account: str) -> "MirrorUpdate":
        mirror = transaction.store.shared.mirror(room.home, room.origin)
        if mirror is None or mirror.room != room.id or account not in mirror.seats:
            raise Conflict
        return cls(transaction, mirror)

    @property
    def translator(self) -> Translator:
        return Translator(self._transaction, self.mirror)

    def send_home(self, body: Body) -> None:
        self._transaction.send(Send(self.mirror.home.name, body))

    def admit(self, account: str, invitation: Invitation, since: int, last: int) -> None:
        """Seats an account. A mirror that is begun again gets a new id, since an erased one keeps its own."""
        mirror, now = self.mirror.replace(home=invitation.home), self._transaction.now
        if not mirror.room:
            begun_by = "\n".join((mirror.home.name, mirror.origin, account, invitation.id, repr(now)))
            mirror = mirror.replace(room="m" + hashlib.sha256(begun_by.encode()).hexdigest()[:20])
            self.room = Room(mirror.room, "group", {}, invitation.name, home=mirror.home.name, origin=mirror.origin)
        self.mirror = mirror.replace(seats=mirror.seats | {account: Seat(invitation.id, since)})
        self.room = self.room.replace(members=self.room.members | {account: Member(since=last)}, active_at=now)
        self._note(Audit("mirror_joined", account, reason=f"{mirror.home.name} {mirror.origin}"))

    def drop(self, accounts: Iterable[str], why: str, actor: str | None = None) -> None:
        gone, mirror, room = list(accounts), self.mirror, self.room
        self.mirror = mirror.replace(seats={id_: seat for id_, seat in mirror.seats.items() if id_ not in gone})
        self.room = room.replace(members={id_: member for id_, member in room.members.items() if id_ not in gone})
        for account in gone:
            self._note(Audit("mirror_left", actor, reason=f"{account} {why}"))

    def leave(self, accounts: list[str], why: str, actor: str | None = None) -> None:
        """Drops members at once and tells the home, again whenever one of its events still names them."""
        if accounts:
            self.send_home(Leave(self.mirror.origin, {each: self.mirror.seats[each].invitation for each in accounts}))
            self.drop(accounts, why, actor)

    def leave_for_removed_people(self) -> None:
        people = self._transaction.store.people.many(identity("web", account) for account in self.mirror.seats)
        self.leave([each for each in self.mirror.seats if people[identity("web", each)].removed], "access_lost")

    def backlog(self, account: str, stored: Backlog | None = None) -> Backlog:
        """Returns an account's backlog, emptied if it is left from an earlier membership."""
        if account not in self._backlogs:
            stored = stored or self._transaction.store.shared.backlog(self.room.id, account)
            seat = self.mirror.seats.get(account)
            is_theirs = seat and seat.invitation == stored.invitation
            fresh = stored.replace(errands=(), invitation=seat.invitation if seat else "")
            self._backlogs[account] = stored, stored if is_theirs else fresh
        return self._backlogs[account][1]

    def put_backlog(self, backlog: Backlog) -> None:
        self._backlogs[backlog.account] = self._backlogs[backlog.account][0], backlog

    def erase(self, removed: Entry) -> None:
        """Erases our copies of a message that the room's home has removed, and of its files."""
        transaction, now = self._transaction, self._transaction.now
        if not home_of(removed.author):
            self._removed.add((removed.author, removed.client_id))
        if removed.files:
            where = inbound.address(self.room.id, removed.thread)
            eraser = Eraser(transaction, Tombstone(where, str(removed.id), removed.at, now, due_at=now))
            eraser.add_file_ids(file.id for file in removed.files)
            eraser.save()

    def save(self) -> None:
        now = self._transaction.now
        if self.mirror.seats:
            waiting = [new for stored, new in self._backlogs.values() if self._send_next_request(stored, new)]
            self._fetch()
            due_at = now + (_SOON_S if waiting or self.mirror.unanswered else TENDED_EVERY_S)
            self.mirror = self.mirror.replace(due_at=min(self.mirror.due_at or due_at, due_at))
        for author, client_id in self._removed:
            self.translator.forget(author, client_id)
        self._transaction.also(partial(Batch.put_mirror, mirror=self.mirror))
        if self.room != self._stored or self.entries:
            self._write_room()

    def _write_room(self) -> None:
        transaction, room, stored = self._transaction, self.room, self._stored
        before, after = set(stored.accounts), set(room.accounts)
        for account in before ^ after:
            write = Batch.put_seat if account in after else Batch.delete_seat
            transaction.also(partial(write, account=account, room=room.id))
        if not after:
            room_writes.write(transaction, room.replace(closed_at=transaction.now), also_tell=before)
        elif len(self.entries) == 1 and (room.name, room.members) == (stored.name, stored.members):
            room_writes.write(transaction, room, self.entries[0])
        else:
            room_writes.write(transaction, room, also_tell=before - after, along=self.entries)

    def _send_next_request(self, stored: Backlog, backlog: Backlog) -> bool:
        """Sends a backlog's first waiting request, if due. Returns whether the sweeper has to look again."""
        transaction, now = self._transaction, self._transaction.now
        is_member = backlog.account in self.mirror.seats
        backlog = backlog.pending_at(self.mirror.at) if is_member else backlog.replace(errands=())
        first = next((each for each in backlog.errands if each.is_waiting), None)
        if first and (not first.tries or now >= first.tried_at + backoff_s(first.tries)):
            self.send_home(self.translator.request(first, backlog.invitation))
            backlog = backlog.with_changes(first.number, tries=first.tries + 1, tried_at=now)
        if backlog.errands != stored.errands:
            transaction.also(partial(Batch.put_backlog, backlog=backlog))
            room_writes.announce(transaction, [backlog.account], self.room.id, self.room.version)
        return any(not each.failure for each in backlog.errands)

    def _fetch(self) -> None:
        """Asks the home for what is missing, one fetch at a time."""
        mirror, now = self.mirror, self._transaction.now
        is_wanting = mirror.is_behind or bool(mirror.before)
        pause_s = backoff_s(mirror.unanswered) if mirror.unanswered else 0 if is_wanting else _QUIET_S
        if pause_s and now < mirror.fetched_at + pause_s:
            return
        number, seats = mirror.fetches + 1, {account: seat.invitation for account, seat in mirror.seats.items()}
        self.send_home(Fetch(mirror.origin, seats, number, mirror.at, 0 if mirror.is_behind else mirror.before))
        start = (mirror.at, mirror.before) if is_wanting else None
        self.mirror = mirror.replace(
            fetches=number, fetched_at=now, fetched_from=start, unanswered=mirror.unanswered + 1
        )

    def _note(self, audit: Audit) -> None:
        self._transaction.note(inbound.address(self.room.id).room_key, audit)
