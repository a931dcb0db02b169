"""Reading records. Writing goes through a `Batch`."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from threadcrew.domain.audit import AuditEvent
from threadcrew.domain.bots.bot import Bot
from threadcrew.domain.bots.catalog import Card, Catalog, Roster, TaskRoom
from threadcrew.domain.bots.facts import Fact, LastFact
from threadcrew.domain.files.file import File, Link, Rendition
from threadcrew.domain.hosts.host import Host
from threadcrew.domain.messages import bursts
from threadcrew.domain.messages.albums import Album
from threadcrew.domain.messages.conversations import Conversation
from threadcrew.domain.messages.deferred import queue_id
from threadcrew.domain.messages.message import Address, Author, Envelope, Message
from threadcrew.domain.messages.posts import Post, Posted, Slot
from threadcrew.domain.messages.routing import REFERENCE
from threadcrew.domain.people.codes import Code
from threadcrew.domain.people.installations import Eviction, Installation, Listener
from threadcrew.domain.people.person import Person, identity
from threadcrew.domain.schedules.schedule import Schedule
from threadcrew.domain.settings import Model, Preferences, Settings
from threadcrew.domain.task.attempt_results import Report
from threadcrew.domain.task.origins import Scope
from threadcrew.domain.task.task import FinishedStep, Task, task_id
from threadcrew.domain.task.transcripts import Transcript
from threadcrew.domain.webchat.rooms import Entry, Room
from threadcrew.store import keys
from threadcrew.store.accounts import Accounts
from threadcrew.store.alarms import Alarms
from threadcrew.store.batch import Batch
from threadcrew.store.bot_versions import BotVersions, Memories
from threadcrew.store.deferred import DeferredQueues
from threadcrew.store.directory import Directory
from threadcrew.store.expiry import Expiry
from threadcrew.store.history import Histories
from threadcrew.store.peers import Peers
from threadcrew.store.projects import Projects
from threadcrew.store.reader import END_OF_TIME, Reader
from threadcrew.store.rooms import Rooms
from threadcrew.store.schedules import Schedules
from threadcrew.store.shared_rooms import SharedRooms
from threadcrew.store.table import Table
from threadcrew.store.usage import Usages

if TYPE_CHECKING:
    from threadcrew.domain.federation.call_messages import Ending

_LAST_SORTABLE = 1e10 - 1


class Overdue(NamedTuple):
    """Each is a hint, to be checked on its record."""

    tasks: list[str]
    conversations: list[str]
    """Those with posts."""
    hosts: list[str]
    installations: list[str]
    evictions: list[str]
    albums: list[str]
    deferred: list[str]
    rooms: list[str]
    """Of the web chat, to be erased."""
    bots: list[str]
    """The ids of deleted ones, to be erased."""
    schedules: list[str]
    peers: list[str]
    """Those for which letters wait."""
    sharings: list[str]
    """Rooms of ours with guests or invitations."""
    mirrors: list[str]
    """A peer's name, a colon and the id of its room."""
    summaries: list[str]


class Store(Reader):
    def __init__(self, table: Table) -> None:
        super().__init__(table)
        self.accounts = Accounts(table)
        self.alarms = Alarms(table)
        self.rooms = Rooms(table)
        self.bot_versions = BotVersions(table)
        self.memories = Memories(table)
        self.schedules = Schedules(table)
        self.projects = Projects(table)
        self.peers = Peers(table)
        self.directory = Directory(table)
        self.shared = SharedRooms(table)
        self.deferred = DeferredQueues(table)
        self.history = Histories(table)
        self.usage = Usages(table)
        self.expiry = Expiry(table)

    def batch(self, now: float) -> Batch:
        return Batch(self._table, now)

    # Configuration

    def settings(self) -> Settings:
        return self._get(keys.SETTINGS, Settings) or Settings()

    def models_changed_at(self) -> float:
        return self._get(keys.MODELS_CHANGED, float) or 0

    def opens_think(self, model: Model) -> bool | None:
        """As the last trial of `threadcrew doctor` found."""
        return self._get(keys.opens_think(model), bool)

    def bot(self, name: str) -> Bot | None:
        return self._get(keys.bot(name), Bot)

    def bots(self) -> list[Bot]:
        return list(self._query(keys.bot(), Bot, page=1000))

    def cards(self) -> list[Card]:
        return list(self._query(keys.card(), Card, page=1000))

    def cards_on(self, room_index: str, most: int) -> list[Card]:
        return list(islice(self._query(keys.card_on(room_index), Card, page=most), most))

    def cards_for(self, catalog: Catalog) -> list[Card]:
        """Ours, and this room's references as the directory has them."""
        return [*self.cards(), *self.directory.references(catalog)]

    def cards_planned(self, names: Collection[str], catalog: Catalog) -> dict[str, Card]:
        """For bots that a model has chosen. A reference counts only while the directory has it open to the author."""
        cards = self.cards_named(names)
        references = self.directory.references(catalog) if any(card.home for card in cards.values()) else []
        return cards | {card.name: card for card in references if card.name in cards}

    def cards_named(self, names: Iterable[str]) -> dict[str, Card]:
        names = set(names)
        references = [Card.referring_to(name) for name in names if "." in name and re.fullmatch(REFERENCE, name)]
        ours = self._get_many([keys.card(name) for name in names if "." not in name], Card)
        return {card.name: card for card in (*ours, *(card for card in references if self.peers.get(card.home or "")))}

    def preferences(self, platform: str, person: str) -> Preferences:
        return self._get(keys.preferences(platform, person), Preferences) or Preferences()

    # Installations and people

    def listener(self, app: str) -> Listener:
        return self._get(keys.listener(app), Listener) or Listener(app)

    def installation(self, key: str) -> Installation | None:
        """By its first id or a later one, whether it has ended or not."""
        found = self._get(keys.installation(key), Installation)
        first = None if found else self._get(keys.predecessor(key), str)
        return self._get(keys.installation(first), Installation) if first else found

    def installations(self, until: float = END_OF_TIME) -> Iterator[Installation]:
        """The last to be linked first, from a list that may lag."""
        return self._listed(keys.INSTALLATIONS, Installation, lambda installation: installation.linked_at, 0, until)

    def eviction(self, eviction_id: str) -> Eviction | None:
        return self._get(keys.eviction(eviction_id), Eviction)

    def person(self, identity: str) -> Person:
        return self._get(keys.person(identity), Person) or Person(identity)

    def persons(self, identities: Iterable[str]) -> dict[str, Person]:
        people = {each: Person(each) for each in identities}
        return people | {each.identity: each for each in self._get_many(list(map(keys.person, people)), Person)}

    def people(self, until: float = END_OF_TIME) -> Iterator[tuple[float, Person]]:
        """Each with their rank, which means nothing but their place in the list. It may lag."""
        listed = self._listed(keys.PEOPLE, Person, lambda person: keys.rank(person.identity), 0, until)
        return ((keys.rank(person.identity), person) for person in listed)

    def code(self, digest: str, now: float) -> Code | None:
        code = self._get(keys.code(digest), Code)
        return code if code and now < code.expires_at else None

    def codes(self, since: float, until: float) -> Iterator[Code]:
        """The codes made between two times, newest first, with expired ones, from a list that may lag."""
        return self._listed(keys.CODES, Code, lambda code: code.at, since, until)

    def catalog(self, scope: Scope, author: Author) -> Catalog:
        if author.linked:  # they may have parted since they asked
            author = author.replace(linked=self.person(identity(scope.platform, author.id)).linked_ids)
        return Catalog(scope, author, self._get(keys.roster(scope), Roster) or Roster())

    def facts(self, installation_key: str) -> list[Fact]:
        """Oldest first."""
        return sorted(self._query(keys.fact(installation_key), Fact), key=lambda fact: fact.number)

    def last_fact(self, installation_key: str) -> LastFact:
        return self._get(keys.last_fact(installation_key), LastFact) or LastFact()

    # Files

    def album(self, album_id: str) -> Album:
        return self._get(keys.album(album_id), Album) or Album(album_id)

    def file(self, file_id: str) -> File | None:
        """None until it is complete."""
        file = self._get(keys.file(file_id), File)
        return file if file and file.sha256 else None

    def rendition(self, file_id: str) -> Rendition | None:
        return self._get(keys.rendition(file_id), Rendition)

    def link(self, digest: str, now: float) -> Link | None:
        link = self._get(keys.link(digest), Link)
        return link if link and now < link.expires_at else None

    # Hosts

    def host(self, name: str) -> Host | None:
        return self._get(keys.host(name), Host)

    def hosts(self) -> list[Host]:
        return list(self._query(keys.host(), Host))

    def host_at(self, connection: str) -> str | None:
        return self._get(keys.connection(connection), str)

    def mailbox(self, host: str) -> list[str]:
        """The ids of the tasks whose work it holds."""
        return list(self._query(keys.mailbox(host), str, page=1000))

    def sealed_work(self, host: str, task_id: str) -> bytes | None:
        return self._get(keys.sealed_work(host, task_id), bytes)

    # Tasks

    def task(self, task_id: str) -> Task | None:
        return self._get(keys.task(task_id), Task)

    def tasks(self, ids: Iterable[str]) -> list[Task]:
        """Oldest first."""
        return sorted(self._get_many([keys.task(task_id) for task_id in ids], Task), key=lambda task: task.created_at)

    def envelope(self, task_id: str) -> Envelope:
        envelope = self._get(keys.envelope(task_id), Envelope)
        assert envelope, "a task is stored with its envelope"
        return envelope

    def messages_of(self, task: Task) -> list[Message]:
        """The one that opened it, and then the rest of its burst."""
        return [each.message for each in self._envelopes_of(task)]

    def request_of(self, task: Task) -> Message:
        """What the task was asked."""
        return bursts.merged(self._envelopes_of(task), task.spoken)

    def _envelopes_of(self, task: Task) -> list[Envelope]:
        later = self.envelopes(each.envelope for each in task.joined) if task.joined else {}
        return [self.envelope(task.id), *(later[each.envelope] for each in task.joined)]

    def envelopes(self, ids: Iterable[str]) -> dict[str, Envelope]:
        return {each.task: each for each in self._get_many(list(map(keys.envelope, ids)), Envelope)}

    def entries_that_started(self, tasks: Sequence[Task]) -> dict[str, Entry]:
        """Of tasks in the web chat, by their ids. Those of a closed room are left out before they are erased."""
        rooms = self._get_many(list({keys.room(task.address.room) for task in tasks}), Room)
        open_ = {room.id for room in rooms if room.closed_at is None}
        asked = (task for task in tasks if task.address.room in open_ and not task.schedule)
        places = {keys.entry(task.address.room, int(task.request_id)) for task in asked}
        return {entry.task: entry for entry in self._get_many(list(places), Entry)}

    def finished_steps(self, task_id: str) -> list[FinishedStep]:
        return list(self._query(keys.step(task_id), FinishedStep))

    def callers_steps(self, task_id: str) -> list[FinishedStep]:
        return self._get(keys.callers_steps(task_id), list[FinishedStep]) or []

    def call_ending(self, task_id: str) -> "Ending | None":
        from threadcrew.domain.federation.call_messages import (
            Ending,
        )  # its patterns stay out of the ingress's cold start

        body = self._table.get(keys.call_ending(task_id))
        return None if body is None else msgspec.json.decode(body, type=Ending)

    def transcript(self, task: Task) -> Transcript:
        """Of its present step."""
        return (task.tooling and self._get(keys.transcript(task.id, task.step), Transcript)) or Transcript()

    def transcripts(self, task: Task) -> dict[int, Transcript]:
        """By step."""
        found = ((step, self._get(keys.transcript(task.id, step), Transcript)) for step in range(task.step + 1))
        return {step: transcript for step, transcript in found if transcript}

    def report(self, task_id: str) -> Report | None:
        return self._get(keys.report(task_id), Report)

    def slot(self, task_id: str, name: str) -> Slot | None:
        return self._get(keys.slot(task_id, name), Slot)

    def room_of_task(self, task_id: str) -> Address | None:
        return self._get(keys.room_of_task(task_id), Address)

    def unfinished_in_room(self, address: Address) -> list[Task]:
        return [task for task in self.tasks(self._query(keys.unfinished(address), str, page=1000)) if task.unfinished]

    # For an owner who looks. The lists may lag by a moment.

    def unfinished_tasks(self, since: float = 0, until: float = END_OF_TIME) -> Iterator[Task]:
        """Newest first."""
        listed = self._listed(keys.UNFINISHED_TASKS, Task, lambda task: task.created_at, since, until)
        return (task for task in listed if task.unfinished)

    def finished_tasks(self, since: float = 0, until: float = END_OF_TIME) -> Iterator[Task]:
        """The last to end first."""
        return self._listed(keys.FINISHED_TASKS, Task, lambda task: task.updated_at, since, until)

    def all_schedules(self, until: float = END_OF_TIME) -> Iterator[Schedule]:
        """Newest first."""
        return self._listed(keys.SCHEDULES, Schedule, lambda schedule: schedule.created_at, 0, until)

    def tasks_of(
        self, identity: str, until: float = END_OF_TIME, at_once: int = 100
    ) -> Iterator[tuple[float, Task | None]]:
        """Newest first, each with the time at which it was stored. None stands for one that is no longer kept."""
        platform, _, author = identity.partition(":")
        before = keys.sortable(min(until + 0.001, _LAST_SORTABLE))
        bodies = self._table.query(
            keys.request_of_author(platform, author), before=before, newest_first=True, page=at_once
        )
        requests = filter(None, (msgspec.json.decode(body, type=tuple[float, str] | None) for body in bodies))
        while page := list(islice(requests, at_once)):
            tasks = {task.id: task for task in self.tasks({task for _, task in page})}
            yield from ((at, tasks.get(task)) for at, task in page)

    def last_name_of(self, identity: str) -> str:
        """What their platform called them when they last asked. Empty if that task is no longer kept."""
        _, task = next(self.tasks_of(identity, at_once=1), (0, None))
        return task.author.name if task else ""

    def audit(self, task_id: str) -> list[AuditEvent]:
        return [event for events in self._query(keys.audit(task_id), list[AuditEvent]) for event in events]

    def audit_between(self, since: float = 0, until: float = END_OF_TIME) -> Iterator[AuditEvent]:
        """Newest first."""
        listed = self._listed(keys.AUDIT_EVENTS, list[AuditEvent], lambda events: events[0].at, since, until)
        return (event for events in listed for event in reversed(events))

    # Limits. Each counts no further than it has to.

    def waiting_for_bot(self, bot: str, up_to: int) -> int:
        return self._count(keys.waiting_for_bot(bot), up_to)

    def waiting_of_author(self, platform: str, author: str, up_to: int) -> int:
        return self._count(keys.waiting_of_author(platform, author), up_to)

    def calls_from(self, peer: str, up_to: int) -> int:
        return self._count(keys.call_from(peer), up_to)

    def requests_of_author(self, platform: str, author: str, since: float, up_to: int) -> int:
        return self._count(keys.request_of_author(platform, author), up_to, after=keys.sortable(since))

    # Conversations and rooms

    def expecting(self, message: Message, room: Address) -> AbstractContextManager[None]:
        """For what every request's intake reads. `room` is the task room that it would be in."""
        address, author = message.address, identity(message.address.platform, message.author.id)
        place = keys.installation(address.installation_key), keys.roster(Scope(address.installation_key, address.room))
        own = keys.task(task_id(message)), keys.conversation(address.conversation), keys.person(author)
        deferred = keys.deferred(queue_id(address, message.author.id))
        return self._reading_ahead([*place, keys.task_room(room), *own, deferred])

    def conversation(self, key: str) -> Conversation:
        return self._get(keys.conversation(key), Conversation) or Conversation(key)

    def outbox(self, conversation: str) -> list[Post]:
        return list(self._query(keys.post(conversation), Post))

    def task_room(self, address: Address) -> TaskRoom | None:
        return self._get(keys.task_room(address), TaskRoom)

    def posted(self, address: Address, message_id: str) -> Posted | None:
        return self._get(keys.posted(address, message_id), Posted)

    # The sweeper

    def overdue(self, now: float) -> Overdue:
        names = dict.fromkeys(name for key in self._table.overdue(now) for name in key)
        kinds = (
            keys.TASK,
            keys.OUTBOX,
            keys.HOST,
            keys.INSTALLATION,
            keys.EVICTION,
            keys.ALBUM,
            keys.DEFERRED,
            keys.WEB_ROOM,
            keys.BOT,
            keys.SCHEDULE,
            keys.LETTERS,
            keys.SHARING,
            keys.MIRROR,
            keys.SUMMARY,
        )
        return Overdue(*([name.removeprefix(kind) for name in names if name.startswith(kind)] for kind in kinds))
