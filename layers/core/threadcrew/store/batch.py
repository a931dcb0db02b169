"""Writing records: a batch is one transaction."""

import secrets
from collections.abc import Iterable, Sequence
from typing import Protocol, Self, TypeVar

import msgspec

from threadcrew.domain.accounts import Account, Contacts, Pass, SignIn, Sockets, SocketTicket
from threadcrew.domain.albums import Album
from threadcrew.domain.audit import AuditEvent
from threadcrew.domain.bots import VERSIONS_KEPT, Contents, Edition, Memory
from threadcrew.domain.catalog import Card, Roster, TaskRoom
from threadcrew.domain.changes import Elsewhere, Mail, Nudge
from threadcrew.domain.codes import Code
from threadcrew.domain.conversations import Conversation
from threadcrew.domain.facts import Fact
from threadcrew.domain.files import File, Link
from threadcrew.domain.hosts import Host
from threadcrew.domain.installations import Eviction, Installation
from threadcrew.domain.letters import LETTER_LASTS_S, Body, Letter, Objection, Send, Verdict
from threadcrew.domain.messages import Address, Envelope, Line, Message
from threadcrew.domain.offers import Page
from threadcrew.domain.origins import Scope
from threadcrew.domain.peers import Identity, Peer
from threadcrew.domain.people import Person
from threadcrew.domain.posts import Post, Posted, Slot
from threadcrew.domain.projects import Project, Site, Version
from threadcrew.domain.results import Report
from threadcrew.domain.rooms import CHANGES_LAST_S, Entry, ReadMark, Room, RoomChange
from threadcrew.domain.schedules import Schedule
from threadcrew.domain.settings import Preferences, Settings
from threadcrew.domain.sharing import TENDED_EVERY_S, Backlog, Invitations, Mirror, Said, Sharing
from threadcrew.domain.tasks import FinishedStep, State, Task, task_id
from threadcrew.domain.transcripts import Transcript
from threadcrew.store import keys
from threadcrew.store.table import Delete, Key, Listing, Put, Table


class _HasVersion(Protocol):
    @property
    def version(self) -> int: ...

    def but(self, **changes: object) -> Self: ...


Versioned = TypeVar("Versioned", bound=_HasVersion)
Leaving = TypeVar("Leaving", bound=Post | Letter)

_CLAIMS_LAST_S = 7 * 24 * 3600  # platforms give up redelivering after a day
_MESSAGES_COUNT_S = 3600
_REQUESTS_LISTED_S = 400 * 24 * 3600
_LETTERS_SEEN_S = 2 * LETTER_LASTS_S + _CLAIMS_LAST_S  # one may wait in its sender's outbox, and then in the hub's
_CONNECTIONS_LAST_S = 3 * 3600  # API Gateway ends one after two

_encode = msgspec.json.encode


class Batch:
    def __init__(self, table: Table, now: float) -> None:
        self._table = table
        self._now = now
        self._writes: list[Put | Delete] = []

    def commit(self) -> None:
        if self._writes:
            self._table.write(self._writes)

    def stamp(self, owner: str) -> str:
        """A unique id that sorts after those of earlier batches, and after those that this batch gave before."""
        return f"{keys.sortable(self._now)}-{len(self._writes):02d}-{owner}"

    @staticmethod
    def stamp_of(message: Message) -> str:
        """For a message that we learn of late: it sorts by the time at which it was written."""
        return f"{keys.sortable(message.sent_at)}-00-{message.id}"

    def claim(self, name: str) -> None:
        self._writes.append(Put(keys.claim(name), b"null", claim=True, expires_at=self._now + _CLAIMS_LAST_S))

    # Configuration and bots

    def put_settings(self, settings: Settings) -> None:
        self._put(keys.SETTINGS, settings)

    def put_edition(self, edition: Edition, replaced: Card | None) -> None:
        card = self._replace(keys.card(edition.card.name), edition.card)
        left = set(replaced.shelves if replaced else ()) - set(card.shelves)
        self._writes += [Delete(keys.card_on(shelf, card.name)) for shelf in left]
        self._writes += [Put(keys.card_on(shelf, card.name), _encode(card)) for shelf in card.shelves]
        self._put(keys.bot(card.name), edition.bot)
        self._put(keys.edition(card.id, card.version), edition.but(card=card))
        if card.version > VERSIONS_KEPT:
            self._writes.append(Delete(keys.edition(card.id, card.version - VERSIONS_KEPT)))

    def put_configured(self, edition: Edition) -> None:
        self._put(keys.configured(edition.card.name), edition)

    def put_contents(self, contents: Contents) -> None:
        self._put(keys.contents(contents.digest), contents)

    def delete_contents(self, digest: str) -> None:
        self._writes.append(Delete(keys.contents(digest)))

    def delete_bot(self, card: Card, versions: Iterable[int]) -> None:
        """A configured bot's memory stays, for when it is named again."""
        self._writes += [Delete(keys.card(card.name), card.version), Delete(keys.bot(card.name))]
        self._writes += [Delete(keys.edition(card.id, number)) for number in versions]
        self._writes += [Delete(keys.card_on(shelf, card.name)) for shelf in card.shelves]
        erasure = Put(keys.erasure(card.id), _encode(self._now), due_at=self._now)
        self._writes.append(erasure if card.origin else Delete(keys.configured(card.name)))

    def put_memory(self, memory: Memory) -> None:
        self._put(keys.memory(memory.bot, memory.room, memory.id), memory)

    def delete_memory(self, memory: Memory) -> None:
        self._writes.append(Delete(keys.memory(memory.bot, memory.room, memory.id)))

    def put_preferences(self, platform: str, person: str, preferences: Preferences) -> None:
        self._put(keys.preferences(platform, person), preferences)

    # Installations and people

    def put_installation(self, installation: Installation) -> Installation:
        listing = Listing(keys.INSTALLATIONS, installation.linked_at)
        return self._replace(keys.installation(installation.key), installation, installation.due_at, listing)

    def put_predecessor(self, installation_key: str, predecessor_key: str) -> None:
        self._put(keys.predecessor(installation_key), predecessor_key)

    def put_eviction(self, eviction: Eviction) -> None:
        self._replace(keys.eviction(eviction.id), eviction, eviction.due_at)

    def delete_eviction(self, eviction: Eviction) -> None:
        self._writes.append(Delete(keys.eviction(eviction.id)))

    def put_person(self, person: Person) -> None:
        self._replace(keys.person(person.identity), person, listing=Listing(keys.PEOPLE, keys.rank(person.identity)))

    def add_code(self, code: Code) -> None:
        self._replace(keys.code(code.digest), code, expires_at=code.expires_at)

    def spend_code(self, code: Code) -> None:
        """Of two batches that spend one code, one commits."""
        self._writes.append(Delete(keys.code(code.digest), code.version))

    def put_roster(self, scope: Scope, roster: Roster, changed: Card) -> None:
        self._replace(keys.roster(scope), roster)
        if changed.origin:
            self._put(keys.membership(changed.id, scope), scope)

    def add_fact(self, installation_key: str, fact: Fact) -> None:
        """Each number is an item of its own, so there cannot be more facts than numbers."""
        self._replace(keys.fact(installation_key, fact.number), fact)

    def delete_fact(self, installation_key: str, fact: Fact) -> None:
        self._writes.append(Delete(keys.fact(installation_key, fact.number), fact.version))

    # Files

    def put_album(self, album: Album) -> None:
        self._replace(keys.album(album.id), album, album.due_at, expires_at=self._now + _CLAIMS_LAST_S)

    def put_file(self, file: File) -> None:
        self._writes.append(Put(keys.file(file.id), _encode(file), listing=Listing(keys.FILES, self._now)))

    def add_link(self, digest: str, link: Link) -> None:
        self._writes.append(Put(keys.link(digest), _encode(link), expires_at=link.expires_at))

    # Builds

    def put_project(self, project: Project) -> None:
        self._replace(keys.project(project.id), project, listing=Listing(keys.MESSAGES, self._now))

    def add_version(self, version: Version) -> None:
        """Its files leave the list by which retention finds them."""
        key = keys.version(version.contract.project, version.number)
        self._replace(key, version, listing=Listing(keys.VERSIONS, version.at))
        for file in version.built.files:
            self._put(keys.file(file.id), file)

    def delete_version(self, version: Version) -> None:
        """Its files are listed as old, so the sweeper soon deletes them."""
        self._writes.append(Delete(keys.version(version.contract.project, version.number)))
        for file in version.built.files:
            self._writes.append(Put(keys.file(file.id), _encode(file.but(sha256="")), listing=Listing(keys.FILES, 1)))

    def add_site(self, site: Site) -> None:
        self._writes.append(Put(keys.site(site.file, site.digest), _encode(site), expires_at=site.expires_at))

    # Hosts

    def put_host(self, host: Host, idle_s: float) -> Host:
        return self._replace(keys.host(host.name), host, host.sleep_due_at(idle_s))

    def delete_host(self, host: Host) -> None:
        self._writes.append(Delete(keys.host(host.name), host.version))

    def put_connection(self, connection: str, host: str) -> None:
        self._writes.append(Put(keys.connection(connection), _encode(host), expires_at=self._now + _CONNECTIONS_LAST_S))

    def put_work(self, host: str, task_id: str, sealed: bytes) -> None:
        """It goes when its task leaves the mailbox."""
        self._put(keys.sealed_work(host, task_id), sealed)

    # Tasks

    def add_envelope(self, envelope: Envelope) -> None:
        """Guarantee 2: the task's id comes from the message's identity, so a second delivery raises `Taken`."""
        self._writes.append(Put(keys.envelope(envelope.task), _encode(envelope), claim=True))

    def count_request(self, message: Message) -> None:
        """The same entries list a person's tasks, so that this costs no write of its own."""
        self._count(message, (self._now, task_id(message)), _REQUESTS_LISTED_S)

    def count_message(self, message: Message) -> None:
        self._count(message, None, _MESSAGES_COUNT_S)

    def put_task(self, stored: Task | None, task: Task) -> None:
        """Also keeps the entries by which tasks are listed and counted. Each belongs to one task, so none is hot."""
        listing = (keys.UNFINISHED_TASKS, task.created_at) if task.unfinished else (keys.FINISHED_TASKS, self._now)
        self._replace(keys.task(task.id), task, task.due_at, Listing(*listing))
        old, new = _entries(stored), _entries(task)
        self._writes += [Put(key, _encode(task.id)) for key in new if key not in old]
        self._writes += [Delete(key) for key in old if key not in new]
        if stored and stored.with_host and stored.with_host != task.with_host:
            self._writes.append(Delete(keys.sealed_work(stored.with_host, task.id)))

    def add_step(self, task_id: str, step: FinishedStep) -> None:
        self._put(keys.step(task_id, step.index), step)

    def put_callers_envelope(self, envelope: Envelope) -> None:
        """Two letters can race for one call. The loser has to conflict on the task and try again, not be `Taken`."""
        self._put(keys.envelope(envelope.task), envelope)

    def put_callers_steps(self, task_id: str, steps: Sequence[FinishedStep]) -> None:
        self._put(keys.callers_steps(task_id), steps)

    def put_call_ending(self, task_id: str, ending: Body) -> None:
        self._put(keys.call_ending(task_id), ending)

    def put_transcript(self, task_id: str, step: int, transcript: Transcript) -> None:
        self._put(keys.transcript(task_id, step), transcript)

    def put_report(self, task_id: str, report: Report) -> None:
        self._put(keys.report(task_id), report)

    def put_slot(self, task_id: str, name: str, slot: Slot) -> None:
        self._put(keys.slot(task_id, name), slot)

    def add_task_room(self, room: TaskRoom) -> None:
        """Raises `Taken` if the room is another task's."""
        self._writes.append(Put(keys.task_room(room.address), _encode(room), claim=True))
        self._put(keys.room_of_task(room.task), room.address)

    def add_audit(self, events: Sequence[AuditEvent]) -> None:
        """Of one moment, and of one task or other subject."""
        key = keys.audit(events[0].task or events[0].conversation, self.stamp(events[0].event))
        self._writes.append(Put(key, _encode(events), listing=Listing(keys.AUDIT_EVENTS, events[0].at)))

    def add_warning(self, month: str, name: str) -> None:
        """Raises `Taken` if it has been given."""
        self._writes.append(Put(keys.warning(month, name), _encode(name), claim=True))

    # Schedules

    def add_schedule(self, schedule: Schedule) -> None:
        self.put_schedule(schedule)
        self._writes += [Put(key, _encode(schedule.id)) for key in keys.entries_of_schedule(schedule)]

    def put_schedule(self, schedule: Schedule) -> None:
        listing = Listing(keys.SCHEDULES, schedule.created_at)
        self._replace(keys.schedule(schedule.id), schedule, schedule.due_at, listing)

    def delete_schedule(self, schedule: Schedule) -> None:
        self._writes.append(Delete(keys.schedule(schedule.id), schedule.version))
        self._writes += map(Delete, keys.entries_of_schedule(schedule))

    # Peers

    def put_identity(self, identity: Identity) -> None:
        self._replace(keys.IDENTITY, identity)

    def put_peer(self, peer: Peer) -> None:
        self._replace(keys.peer(peer.name), peer)

    def delete_peer(self, peer: Peer) -> None:
        self._writes.append(Delete(keys.peer(peer.name), peer.version))

    def put_page(self, page: Page) -> None:
        """An empty one that we pass to nobody only has to outlast the letters that it has overtaken."""
        is_needed = page.offers or page.told
        self._replace(keys.page(page.home), page, expires_at=None if is_needed else self._now + _LETTERS_SEEN_S)

    def see_letter(self, sender: str, letter_id: str, objection: Objection | None = None) -> None:
        """Raises `Taken` if it has had its verdict."""
        verdict, until = _encode(Verdict(objection)), self._now + _LETTERS_SEEN_S
        self._writes.append(Put(keys.letter_seen(sender, letter_id), verdict, claim=True, expires_at=until))

    def count_letter(self, meter: str) -> None:
        key = keys.request_of_peer(meter, self.stamp(secrets.token_hex(4)))
        self._writes.append(Put(key, b"null", expires_at=self._now + _MESSAGES_COUNT_S))

    # Outboxes

    def send(self, what: Send | Elsewhere) -> Mail | Nudge:
        """A letter, or a post of no task's."""
        id_ = self.stamp(secrets.token_hex(8))
        if isinstance(what, Send):
            return self.enqueue(Letter.of(what, id_, self._now))
        return self.enqueue(Post(id_, "", what.address, "", what.content, created_at=self._now))

    def enqueue(self, outgoing: Post | Letter) -> Mail | Nudge:
        """Returns the signal to send after the commit."""
        self.put_outgoing(outgoing)
        return Mail(outgoing.to, outgoing.id) if isinstance(outgoing, Letter) else Nudge(outgoing.address.conversation)

    def put_outgoing(self, outgoing: Leaving) -> Leaving:
        return self._replace(_key_of(outgoing), outgoing, outgoing.due_at)

    def delete_outgoing(self, outgoing: Post | Letter) -> None:
        self._writes.append(Delete(_key_of(outgoing), outgoing.version))

    # Conversations and rooms

    def put_conversation(self, conversation: Conversation) -> None:
        self._replace(keys.conversation(conversation.key), conversation)

    def put_line(self, address: Address, line: Line) -> None:
        self._put_message(keys.line(address, line.stamp), line)

    def put_posted(self, address: Address, message_id: str, posted: Posted) -> None:
        self._put_message(keys.posted(address, message_id), posted)

    # The web chat's accounts

    def put_account(self, account: Account) -> Account:
        return self._replace(keys.account(account.id), account)

    def put_sign_in(self, sign_in: SignIn) -> None:
        self._writes += [Put(key, _encode(sign_in), expires_at=sign_in.expires_at) for key in _keys_of(sign_in)]

    def delete_sign_in(self, sign_in: SignIn) -> None:
        self._writes += map(Delete, _keys_of(sign_in))

    def add_pass(self, pass_: Pass) -> None:
        self._replace(keys.pass_(pass_.digest), pass_, expires_at=pass_.expires_at)

    def spend_pass(self, pass_: Pass) -> None:
        self._writes.append(Delete(keys.pass_(pass_.digest), pass_.version))

    def add_socket_ticket(self, ticket: SocketTicket) -> None:
        self._replace(keys.socket_ticket(ticket.digest), ticket, expires_at=ticket.expires_at)

    def spend_socket_ticket(self, ticket: SocketTicket, connection: str, account: str) -> None:
        until = self._now + _CONNECTIONS_LAST_S
        self._writes.append(Delete(keys.socket_ticket(ticket.digest), ticket.version))
        self._writes.append(Put(keys.browser_at(connection), _encode(account), expires_at=until))

    def put_sockets(self, sockets: Sockets) -> None:
        self._replace(keys.sockets(sockets.account), sockets)

    def put_contacts(self, contacts: Contacts) -> None:
        self._replace(keys.contacts(contacts.account), contacts)

    # The web chat's rooms

    def put_room(self, room: Room, entry: Entry | None = None, along: Sequence[Entry] = ()) -> None:
        """One change, of one message or of the room. It commits only if no other has come since the room was read."""
        entries = [entry] if entry else along
        version = self._replace(keys.room(room.id), room.changed(self._now, entries), room.closed_at).version
        change = _encode(RoomChange(version, self._now, entry.id if entry else None, tuple(each.id for each in along)))
        self._writes.append(Put(keys.room_change(room.id, version), change, expires_at=self._now + CHANGES_LAST_S))
        for each in entries:
            listing = Listing(keys.MESSAGES, each.at)
            self._replace(keys.entry(room.id, each.id), each.but(changed=version), listing=listing)

    def add_sent(self, room: str, name: str, entry: int) -> None:
        self._put_message(keys.sent(room, name), entry, replaces=0)

    def put_seat(self, account: str, room: str) -> None:
        self._put(keys.seat(account, room), room)

    def delete_seat(self, account: str, room: str) -> None:
        self._writes.append(Delete(keys.seat(account, room)))

    def put_read_mark(self, mark: ReadMark) -> None:
        self._replace(keys.read_mark(mark.room, mark.account), mark)

    # Shared rooms. A record with nothing left in it is deleted, on the same condition.

    def put_sharing(self, sharing: Sharing) -> None:
        self._keep_if(sharing.parties, keys.sharing(sharing.room), sharing, self._now + TENDED_EVERY_S)

    def put_invitations(self, invitations: Invitations) -> None:
        until = max((each.expires_at for each in invitations.entries), default=self._now) + _CLAIMS_LAST_S
        self._replace(keys.invitations(invitations.account), invitations, expires_at=until)

    def put_mirror(self, mirror: Mirror) -> None:
        self._keep_if(mirror.seats, keys.mirror(mirror.home.name, mirror.origin), mirror, mirror.due_at)

    def put_backlog(self, backlog: Backlog) -> None:
        self._keep_if(backlog.errands, keys.backlog(backlog.room, backlog.account), backlog)

    def put_said(self, account: str, peer: str, origin: str, client_id: str, said: Said) -> None:
        self._put_message(keys.said(account, peer, origin, client_id), said)

    def _keep_if(self, contents: object, key: Key, record: _HasVersion, due_at: float | None = None) -> None:
        if contents:
            self._replace(key, record, due_at)
        else:
            self._writes.append(Delete(key, record.version))

    def _put(self, key: Key, value: object) -> None:
        self._writes.append(Put(key, _encode(value)))

    def _count(self, message: Message, value: object, lasts_s: float) -> None:
        key = keys.request_of_author(message.address.platform, message.author.id, self.stamp(task_id(message)))
        self._writes.append(Put(key, _encode(value), expires_at=self._now + lasts_s))

    def _put_message(self, key: Key, value: object, replaces: int | None = None) -> None:
        self._writes.append(Put(key, _encode(value), replaces, listing=Listing(keys.MESSAGES, self._now)))

    def _replace(
        self,
        key: Key,
        record: Versioned,
        due_at: float | None = None,
        listing: Listing | None = None,
        expires_at: float | None = None,
    ) -> Versioned:
        """Commits only if nobody has written the record since it was read."""
        successor = record.but(version=record.version + 1)
        self._writes.append(Put(key, _encode(successor), record.version, False, due_at, expires_at, listing))
        return successor


def _key_of(outgoing: Post | Letter) -> Key:
    """The two kinds have partitions of their own, because the model function may write posts and no letter."""
    if isinstance(outgoing, Letter):
        return keys.letter(outgoing.to, outgoing.id)
    return keys.post(outgoing.address.conversation, outgoing.id)


def _keys_of(sign_in: SignIn) -> list[Key]:
    return [keys.sign_in(sign_in.digest), keys.sign_in_of(sign_in.account, sign_in.digest)]


def _entries(task: Task | None) -> list[Key]:
    if task is None or not task.unfinished:
        return []
    entries = list(dict.fromkeys(keys.unfinished(room, task.id) for room in (task.address, task.workplace) if room))
    if task.caller:
        entries.append(keys.call_from(task.caller.peer, task.id))
    if task.with_host:
        entries.append(keys.mailbox(task.with_host, task.id))
    if (task.state is State.WAITING or task.awaits_host) and not task.caller:  # a peer has a limit of its own
        entries.append(keys.waiting_for_bot(task.bot, task.id))
        entries.append(keys.waiting_of_author(task.address.platform, task.author.id, task.id))
    return entries
