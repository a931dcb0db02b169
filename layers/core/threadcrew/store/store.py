"""`Store` reads records, through one part for each subject. Writes go through a `Batch`."""

from contextlib import AbstractContextManager
from typing import Annotated, NamedTuple

from threadcrew.domain.messages.deferred import queue_id
from threadcrew.domain.messages.message import Address, Message
from threadcrew.domain.people.person import identity
from threadcrew.domain.settings import Model, Settings
from threadcrew.domain.task.origins import Scope
from threadcrew.domain.task.task import Task, task_id
from threadcrew.store import keys
from threadcrew.store.accounts import Accounts
from threadcrew.store.alarms import Alarms
from threadcrew.store.audit import Audit
from threadcrew.store.batch import Batch
from threadcrew.store.bots import Bots, BotVersions, Memories
from threadcrew.store.connections import Connections
from threadcrew.store.conversations import Conversations, DeferredQueues
from threadcrew.store.crews import Crews
from threadcrew.store.expiry import Expiry
from threadcrew.store.files import Files
from threadcrew.store.history import Histories
from threadcrew.store.hosts import Hosts
from threadcrew.store.installations import Facts, Installations
from threadcrew.store.knowledge import SearchIndexes
from threadcrew.store.peers import Directory, Peers, SharedRooms
from threadcrew.store.people import People
from threadcrew.store.projects import Projects
from threadcrew.store.reader import Reader
from threadcrew.store.rooms import Rooms
from threadcrew.store.schedules import Schedules
from threadcrew.store.servers import Servers
from threadcrew.store.table import Table
from threadcrew.store.tasks import Counts, Tasks
from threadcrew.store.triggers import Events, Triggers
from threadcrew.store.usage import Usages
from threadcrew.store.waits import Waits


class Overdue(NamedTuple):
    """The ids of the overdue records, by their keys' prefix. They come from an index that may lag, so check each."""

    tasks: Annotated[list[str], keys.TASK]
    conversations: Annotated[list[str], keys.OUTBOX]
    """Conversations with posts in their outbox."""
    hosts: Annotated[list[str], keys.HOST]
    installations: Annotated[list[str], keys.INSTALLATION]
    evictions: Annotated[list[str], keys.EVICTION]
    albums: Annotated[list[str], keys.ALBUM]
    deferred: Annotated[list[str], keys.DEFERRED]
    rooms: Annotated[list[str], keys.WEB_ROOM]
    """Closed rooms of the web chat that await erasure."""
    bots: Annotated[list[str], keys.BOT]
    """Deleted bots that await erasure."""
    schedules: Annotated[list[str], keys.SCHEDULE]
    triggers: Annotated[list[str], keys.TRIGGER]
    """Triggers with runs under way."""
    events: Annotated[list[str], keys.EVENTS_OF]
    """Triggers with events that await their task."""
    peers: Annotated[list[str], keys.PEER_OUTBOX]
    """Peers with messages in our outbox."""
    sharings: Annotated[list[str], keys.SHARING]
    """Our rooms that have guests or invitations."""
    mirrors: Annotated[list[str], keys.MIRROR]
    """Mirrors of peers' rooms, as "peer:room"."""
    summaries: Annotated[list[str], keys.SUMMARY]
    connections: Annotated[list[str], keys.MCP_CONNECTION]
    """Connections to MCP servers that have ended, or whose refresh was cut short."""
    indexing: Annotated[list[str], keys.INDEXING.sort]
    """Has one entry if knowledge awaits indexing."""


class Store(Reader):
    def __init__(self, table: Table) -> None:
        super().__init__(table)
        self.bots = Bots(table)
        self.facts = Facts(table)
        self.installations = Installations(table)
        self.people = People(table)
        self.files = Files(table)
        self.hosts = Hosts(table)
        self.tasks = Tasks(table)
        self.audit = Audit(table)
        self.counts = Counts(table)
        self.conversations = Conversations(table)
        self.connections = Connections(table)
        self.waits = Waits(table)
        self.accounts = Accounts(table)
        self.alarms = Alarms(table)
        self.rooms = Rooms(table)
        self.bot_versions = BotVersions(table)
        self.indexes = SearchIndexes(table)
        self.memories = Memories(table)
        self.schedules = Schedules(table)
        self.triggers = Triggers(table)
        self.events = Events(table)
        self.servers = Servers(table)
        self.crews = Crews(table)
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

    def settings(self) -> Settings:
        return self._get(keys.SETTINGS, Settings) or Settings()

    def models_changed_at(self) -> float:
        return self._get(keys.MODELS_CHANGED, float) or 0

    def opens_think(self, model: Model) -> bool | None:
        """Whether the model's template opens `<think>`, as its last trial found. None if it had no trial."""
        return self._get(keys.opens_think(model), bool)

    def expecting(self, message: Message, room: Address) -> AbstractContextManager[None]:
        """Prefetches the records that intake reads for every message. `room` is the task room that it may be in."""
        address, author = message.address, identity(message.address.platform, message.author.id)
        place = keys.installation(address.installation_key), keys.roster(Scope(address.installation_key, address.room))
        own = keys.task(task_id(message)), keys.conversation(address.conversation), keys.person(author)
        deferred = keys.deferred(queue_id(address, message.author.id))
        return self._prefetch([*place, keys.task_room(room), *own, deferred])

    def expecting_dispatch(self, task: Task) -> AbstractContextManager[None]:
        """Prefetches the records that a dispatch checks. The author's is read for their access, and for their cap."""
        author = keys.person(identity(task.address.platform, task.author.id))
        return self._prefetch([keys.installation(task.address.installation_key), author, author])

    def expecting_step(self, task: Task) -> AbstractContextManager[None]:
        """Prefetches the records that a step reads as it begins."""
        preferences = keys.preferences(task.address.platform, task.author.id)
        return self._prefetch([keys.envelope(task.id), keys.roster(task.scope), keys.bot(task.bot), preferences])

    def expecting_result(self, task_id: str, conversation: str) -> AbstractContextManager[None]:
        """Prefetches the records that accepting a result reads."""
        return self._prefetch([keys.task(task_id), keys.conversation(conversation)])

    def overdue(self, now: float) -> Overdue:
        names = dict.fromkeys(name for key in self._table.overdue(now) for name in key)
        prefixes = [field.__metadata__[0] for field in Overdue.__annotations__.values()]
        return Overdue(*([name.removeprefix(each) for name in names if name.startswith(each)] for each in prefixes))
