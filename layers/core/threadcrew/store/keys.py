"""The table key of each kind of record. Called without its last argument, a function gives the prefix for a query."""

import hashlib
import zlib

from threadcrew.domain.bots.bot import Memory
from threadcrew.domain.crews.crew import Crew
from threadcrew.domain.files.file import derived_id
from threadcrew.domain.messages.message import Address
from threadcrew.domain.messages.tombstones import Tombstone
from threadcrew.domain.people.person import identity
from threadcrew.domain.schedules.schedule import Schedule
from threadcrew.domain.settings import Model
from threadcrew.domain.task.origins import Scope
from threadcrew.store.table import Key

TASK = "TASK#"
OUTBOX = "OUTBOX#"
HOST = "HOST#"
WEB_ROOM = "ROOM#web:home:"
INSTALLATION = "INSTALLATION#"
EVICTION = "EVICTION#"
ALBUM = "ALBUM#"
DEFERRED = "DEFERRED#"
FILE = "FILE#"
BOT = "OF_BOT#"
ROOM_INDEX = "RACK#"  # enabled cards are copied into a per-room index, or a global one, used only for listing
SUMMARY = "SUMMARY#"
SCHEDULE = "SCHEDULE#"
TRIGGER = "TRIGGER#"
EVENTS_OF = "EVENTS#"
PEER_OUTBOX = "LETTERS#"
SHARING = "SHARING#"
MIRROR = "MIRROR#"
MCP_CONNECTION = "OAUTH#"
DIRECTORY = "DIRECTORY"
INDEXING = Key("KNOWLEDGE", "INDEXING")
SETTINGS = Key("SETTINGS", "SETTINGS")
MODELS_CHANGED = Key(SETTINGS.partition, "MODELS_CHANGED")
DAILY_SUMMARY = Key("ALARMS", "DAILY_SUMMARY")
IDENTITY = Key("PEERS", "IDENTITY")
PEOPLE_REVISION = Key("PEOPLE", "REVISION")
CARDS_REVISION = Key("BOTS", "REVISION")
"""This key is outside the accounts' partition, which only the API may write."""

USAGE_SHARDS = 4
"""Usage counters are sharded, or every answer would write to one hot partition."""

# The lists, by time
VERSIONS = "versions"
AUDIT_EVENTS, MESSAGES, UNFINISHED_TASKS, FINISHED_TASKS = "audit", "messages", "unfinished", "finished"
INSTALLATIONS, PEOPLE, FILES, SCHEDULES = "installations", "people", "files", "schedules"
EVENTS = "events"
DEFERRED_QUEUES = "deferred"
PASSES, CODES = "passes", "codes"
TOMBSTONES = "tombstones"
"""The list of tombstones, by the time at which each is due."""
ATTACHMENTS = "attachments"
"""The list of the web chat's files that have outlived `files_days`, by the time of their message."""


def sortable(seconds: float) -> str:
    return f"{seconds:017.6f}"


def rank(name: str) -> float:
    """A stable pseudo-time for a list that needs no order, so that a record keeps its place when it changes."""
    return zlib.crc32(name.encode())


def usage_shard(name: str) -> int:
    return zlib.crc32(name.encode()) % USAGE_SHARDS


def opens_think(model: Model) -> Key:
    """The key of a trial's result. It depends on the server and the model's name, so a change needs a new trial."""
    digest = hashlib.sha256(f"{model.destination} {model.name}".encode()).hexdigest()
    return Key(SETTINGS.partition, f"OPENS_THINK#{digest}")


def bot(name: str = "") -> Key:
    return Key("BOTS", f"BOT#{name}")


def card(name: str = "") -> Key:
    return Key("BOTS", f"CARD#{name}")


def card_on(room_index: str, name: str = "") -> Key:
    return Key("BOTS", f"{ROOM_INDEX}{room_index}#{name}")


def bot_version(bot_id: str, number: int | None = None) -> Key:
    return Key("BOTS", f"EDITION#{bot_id}#" + ("" if number is None else f"{number:09d}"))


def is_bot_version(key: Key) -> bool:
    return key.partition == bot().partition and key.sort.startswith("EDITION#")


def configured(name: str = "") -> Key:
    return Key("BOTS", f"CONFIGURED#{name}")


def contents(digest: str = "") -> Key:
    return Key("BOTS", f"CONTENTS#{digest}")


def read_only_marks(server: str) -> Key:
    """An owner's marks waive approvals, so they are with the bots, which the model function may not write."""
    return Key("BOTS", f"READ_ONLY#{server}")


def tool_list(server: str, holder: str = "") -> Key:
    return Key(f"TOOLS#{server}", f"OF#{holder}")


def search_index(bot_name: str = "") -> Key:
    """Indexes are outside the bots' partition, because the model function writes them. Each stack builds its own."""
    return Key(INDEXING.partition, f"INDEX#{bot_name}")


def memory(bot_id: str, room: str | None = None, memory_id: str = "") -> Key:
    return Key(BOT + bot_id, "MEMORY#" if room is None else f"MEMORY#{room}#{memory_id}")


def memory_about(identity: str, rest: str = "") -> Key:
    return Key(f"AUTHOR#{identity}", f"MEMORY#{rest}")


def places_of_memory(one: Memory) -> list[Key]:
    """A room's memory about a person has a copy with that person, by which it is found from other rooms."""
    own = memory(one.bot, one.room, one.id)
    copied = memory_about(identity(one.platform, one.person), f"{one.room}#{one.bot}#{one.id}")
    return [own, copied] if one.room and one.person else [own]


def membership(bot_id: str, scope: Scope | None = None) -> Key:
    return Key(BOT + bot_id, "ROSTER#" + (f"{scope.installation}:{scope.room}" if scope else ""))


def erasure(bot_id: str) -> Key:
    return Key(BOT + bot_id, "ERASURE")


def project(project_id: str) -> Key:
    return Key(f"PROJECT#{project_id}", "STATE")


def version(project_id: str, number: int | None = None) -> Key:
    return Key(project(project_id).partition, "VERSION#" if number is None else f"VERSION#{number:06d}")


def site(file_id: str, digest: str) -> Key:
    return Key(FILE + file_id, f"SITE#{digest}")


def preferences(platform: str, person: str) -> Key:
    return Key(f"AUTHOR#{platform}:{person}", "PREFERENCES")


def person(identity: str) -> Key:
    return Key(f"AUTHOR#{identity}", "PERSON")


def code(digest: str) -> Key:
    return Key(f"CODE#{digest}", "CODE")


def mcp_connection(connection_id: str = "") -> Key:
    return Key("OAUTH", MCP_CONNECTION + connection_id)


def waiters(event: str) -> Key:
    return Key(f"WAIT#{event}", "WAITERS")


def pending_connection(digest: str = "") -> Key:
    return Key(mcp_connection().partition, f"PENDING#{digest}")


def installation(key: str) -> Key:
    return Key(INSTALLATION + key, "STATE")


def alarm(name: str = "") -> Key:
    return Key("ALARMS", f"ALARM#{name}")


def listener(app: str) -> Key:
    return Key(f"LISTENER#{app}", "STATE")


def note(installation_key: str, name: str) -> Key:
    return Key(f"NOTE#{installation_key}:{name}", "NOTE")


def fact(installation_key: str, number: int | None = None) -> Key:
    return Key(INSTALLATION + installation_key, "FACT#" if number is None else f"FACT#{number:02d}")


def last_fact(installation_key: str) -> Key:
    return Key(INSTALLATION + installation_key, "LAST_FACT")


def roster(scope: Scope) -> Key:
    return Key(f"ROOM#{scope.installation}:{scope.room}", "ROSTER")


def eviction(eviction_id: str) -> Key:
    return Key(EVICTION + eviction_id, "STATE")


def album(album_id: str) -> Key:
    return Key(ALBUM + album_id, "STATE")


def file(file_id: str) -> Key:
    return Key(FILE + file_id, "STATE")


def rendition(file_id: str) -> Key:
    """A rendition has a separate record from its file's, so that each can expire on its own."""
    return Key(FILE + derived_id(file_id, "rendition"), "RENDITION")


def link(digest: str) -> Key:
    return Key(f"LINK#{digest}", "LINK")


def claim(name: str) -> Key:
    return Key(f"CLAIM#{name}", "CLAIM")


def host(name: str = "") -> Key:
    return Key("HOSTS", HOST + name)


def connection(connection_id: str) -> Key:
    return Key(f"CONNECTION#{connection_id}", "HOST")


def mailbox(host_name: str, task_id: str = "") -> Key:
    return Key(f"MAILBOX#{host_name}", f"TASK#{task_id}")


def server_call(host_name: str, call_id: str = "") -> Key:
    return Key(f"SERVER_CALLS#{host_name}", f"CALL#{call_id}")


def sealed_work(host_name: str, task_id: str) -> Key:
    return Key(f"MAILBOX#{host_name}", f"WORK#{task_id}")


def task(task_id: str) -> Key:
    return Key(TASK + task_id, "STATE")


def envelope(task_id: str) -> Key:
    return Key(TASK + task_id, "ENVELOPE")


def step(task_id: str, index: int | None = None) -> Key:
    return Key(TASK + task_id, "STEP#" if index is None else f"STEP#{index:04d}")


def transcript(task_id: str, index: int) -> Key:
    return Key(TASK + task_id, f"TRANSCRIPT#{index:04d}")


def callers_steps(task_id: str) -> Key:
    return Key(TASK + task_id, "CALLERS_STEPS")


def call_ending(task_id: str) -> Key:
    return Key(TASK + task_id, "CALL_ENDING")


def report(task_id: str) -> Key:
    return Key(TASK + task_id, "REPORT")


def copy_of_results(task_id: str, holder: str = "") -> Key:
    return Key(TASK + task_id, f"REDO#{holder}")


def slot(task_id: str, name: str) -> Key:
    return Key(TASK + task_id, f"SLOT#{name}")


def room_of_task(task_id: str) -> Key:
    return Key(TASK + task_id, "ROOM")


def audit(task_id: str, stamp: str = "") -> Key:
    return Key(TASK + task_id, f"AUDIT#{stamp}")


def stays_with_its_stack(key: Key) -> bool:
    """Whether an export leaves an item out: it holds or depends on encrypted secrets, or works only in this stack."""
    kinds = (
        alarm,
        sign_in,
        sign_in_of,
        pass_,
        socket_ticket,
        sockets,
        connection,
        code,
        link,
        mcp_connection,
        server_call,
        tool_list,
    )
    partitions = (IDENTITY.partition, PEER_OUTBOX, DIRECTORY, *(kind("").partition for kind in kinds))
    return key.partition in (SETTINGS.partition, INDEXING.partition) or key.partition.startswith(partitions)


def is_audit(key: Key) -> bool:
    return key.sort.startswith(audit("").sort)


def usage(month: str, shard: int, bot: str = "", person: str = "") -> Key:
    return Key(f"USAGE#{month}#{shard}", f"BY#{bot}#{person}" if bot else "BY#")


def total_usage(month: str, shard: int) -> Key:
    return Key(usage(month, shard).partition, "TOTAL")


def daily_usage(month: str, day: int, person: str) -> Key:
    return Key(usage(month, usage_shard(person)).partition, f"DAY#{day:02d}#{person}#")


def room_usage(month: str, room: str) -> Key:
    return Key(usage(month, usage_shard(room)).partition, f"ROOM#{room}#")


def peer_usage(month: str, name: str) -> Key:
    return Key(f"USAGE#{month}", f"PEER#{name}#")


def warning(month: str, name: str = "") -> Key:
    return Key(f"USAGE#{month}", f"WARNING#{name}")


def conversation(key: str) -> Key:
    return Key(f"CONVERSATION#{key}", "STATE")


def line(address: Address, stamp: str = "") -> Key:
    return Key(f"CONVERSATION#{address.conversation}", f"LINE#{stamp}")


def summary(conversation_key: str) -> Key:
    """A summary has its own partition, because the model function writes it and may not write history."""
    return Key(SUMMARY + conversation_key, "STATE")


def post(conversation_key: str, post_id: str = "") -> Key:
    return Key(OUTBOX + conversation_key, f"POST#{post_id}")


def unfinished(address: Address, task_id: str = "") -> Key:
    return Key(f"ROOM#{address.room_key}", f"UNFINISHED#{task_id}")


def deferred(queue_id: str) -> Key:
    return Key(f"ROOM#{queue_id.rpartition(':')[0]}", DEFERRED + queue_id)


def task_room(address: Address) -> Key:
    return Key(f"ROOM#{address.room_key}", f"TASK_ROOM#{address.thread}")


def posted(address: Address, message_id: str) -> Key:
    return Key(f"ROOM#{address.room_key}", f"POSTED#{message_id}")


def tombstone(one: Tombstone) -> Key:
    sort = "DELETED" if one.edited_at is None else f"EDITED#{one.edited_at}"
    return Key(f"TOMBSTONE#{one.address.room_key}:{one.message_id}", sort)


def copy(room: Address, message_id: str, name: str = "") -> Key:
    return Key(f"ROOM#{room.room_key}", f"COPY#{message_id}#{name}")


def predecessor(installation_key: str) -> Key:
    return Key(INSTALLATION + installation_key, "PREDECESSOR")


def waiting_for_bot(name: str, task_id: str = "") -> Key:
    return Key(f"WAITING#{name}", f"TASK#{task_id}")


def wait_of_author(platform: str, author: str, task_id: str = "") -> Key:
    return Key(f"AUTHOR#{platform}:{author}", f"WAIT#{task_id}")


def waiting_of_author(platform: str, author: str, task_id: str = "") -> Key:
    return Key(f"AUTHOR#{platform}:{author}", f"WAITING#{task_id}")


def request_of_author(platform: str, author: str, stamp: str = "") -> Key:
    return Key(f"AUTHOR#{platform}:{author}", f"REQUEST#{stamp}")


# Schedules


def schedule(schedule_id: str) -> Key:
    return Key(SCHEDULE + schedule_id, "STATE")


def schedule_in_room(room_key: str, schedule_id: str = "") -> Key:
    return Key(f"ROOM#{room_key}", SCHEDULE + schedule_id)


def schedule_of_author(author: str, schedule_id: str = "") -> Key:
    return Key(f"AUTHOR#{author}", SCHEDULE + schedule_id)


def entries_of_schedule(one: Schedule) -> list[Key]:
    author = identity(one.address.platform, one.author.id)
    return [schedule_in_room(one.room, one.id), schedule_of_author(author, one.id)]


# Triggers


def trigger(name: str = "") -> Key:
    return Key("TRIGGERS", TRIGGER + name)


def event(trigger_name: str, id_: str = "") -> Key:
    return Key(EVENTS_OF + trigger_name, f"EVENT#{id_}")


def due_event(trigger_name: str, id_: str = "") -> Key:
    return Key(EVENTS_OF + trigger_name, f"DUE#{id_}")


def watch(trigger_name: str, task_id: str = "") -> Key:
    return Key(f"WAIT#trigger:{trigger_name}", f"TASK#{task_id}")


def event_body(trigger_name: str, id_: str) -> Key:
    return Key(EVENTS_OF + trigger_name, f"BODY#{id_}")


def event_receipt(trigger_name: str, identity: str) -> Key:
    return Key(EVENTS_OF + trigger_name, f"RECEIPT#{identity}")


# Saved crews


def configured_crew(name: str = "") -> Key:
    """No function may write the settings' partition. The start of a name gives the prefix for a query."""
    return Key(SETTINGS.partition, f"CREW#{name}")


def saved_crew(name: str = "", place: Address | None = None) -> Key:
    return Key("CREWS", f"CREW#{name}#{place.conversation}" if place else f"CREW#{name}")


def of_crew(one: Crew) -> Key:
    return saved_crew(one.name, one.saving.audience.place) if one.saving else configured_crew(one.name)


# Peers


def peer(name: str = "") -> Key:
    return Key(IDENTITY.partition, f"PEER#{name}")


def page(home: str = "") -> Key:
    return Key(DIRECTORY, f"PAGE#{home}")


def peer_message(to: str, message_id: str = "") -> Key:
    return Key(PEER_OUTBOX + to, f"LETTER#{message_id}")


def peer_message_seen(sender: str, message_id: str) -> Key:
    return claim(f"letter:{sender}:{message_id}")


def call_from(name: str, task_id: str = "") -> Key:
    return Key(f"PEER#{name}", f"CALL#{task_id}")


def request_of_peer(name: str, stamp: str = "") -> Key:
    return Key(f"PEER#{name}", f"REQUEST#{stamp}")


# The web chat


def account(account_id: str = "") -> Key:
    return Key("ACCOUNTS", f"ACCOUNT#{account_id}")


def sign_in(digest: str) -> Key:
    return Key(f"TOKEN#{digest}", "TOKEN")


def sign_in_of(account_id: str, digest: str = "") -> Key:
    return Key(f"TOKENS#{account_id}", f"TOKEN#{digest}")


def pass_(digest: str) -> Key:
    return Key(f"PASS#{digest}", "PASS")


def socket_ticket(digest: str) -> Key:
    return Key(f"TICKET#{digest}", "TICKET")


def sockets(account_id: str) -> Key:
    return Key(f"SOCKETS#{account_id}", "SOCKETS")


def browser_at(connection_id: str) -> Key:
    return Key(connection(connection_id).partition, "BROWSER")


def contacts(account_id: str) -> Key:
    return Key(f"AUTHOR#web:{account_id}", "CONTACTS")


def seat(account_id: str, room_id: str = "") -> Key:
    return Key(f"AUTHOR#web:{account_id}", f"SEAT#{room_id}")


def room(room_id: str) -> Key:
    return Key(WEB_ROOM + room_id, "STATE")


def entry(room_id: str, number: int) -> Key:
    return Key(f"ENTRIES#{room_id}", f"ENTRY#{number:012d}")


def room_change(room_id: str, version: int) -> Key:
    return Key(f"ENTRIES#{room_id}", f"CHANGE#{version:012d}")


def sent(room_id: str, name: str) -> Key:
    return Key(f"ENTRIES#{room_id}", f"SENT#{name}")


def read_mark(room_id: str, account_id: str = "") -> Key:
    return Key(f"READERS#{room_id}", f"READ#{account_id}")


# Shared rooms


def sharing(room_id: str) -> Key:
    return Key(SHARING + room_id, "STATE")


def invitations(account_id: str) -> Key:
    return Key(f"AUTHOR#web:{account_id}", "INVITATIONS")


def mirror(peer_name: str, origin: str) -> Key:
    return Key(f"{MIRROR}{peer_name}:{origin}", "STATE")


def backlog(room_id: str, account_id: str = "") -> Key:
    return Key(f"ENTRIES#{room_id}", f"BACKLOG#{account_id}")


def said(account_id: str, peer_name: str, origin: str, client_id: str) -> Key:
    return Key(f"AUTHOR#web:{account_id}", f"SAID#{peer_name}:{origin}:{client_id}")
