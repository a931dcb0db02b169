"""The type of every stored record and file.

The names on the left are in the recordings, and stay as they are. When code moves, change only what they point to.
"""

from collections.abc import Callable
from typing import NamedTuple

from threadcrew.app.connection_worker import tokens
from threadcrew.domain import alarms
from threadcrew.domain.audit import AuditEvent
from threadcrew.domain.bots import bot, catalog, knowledge, servers
from threadcrew.domain.bots.facts import Fact, LastFact
from threadcrew.domain.builds import project
from threadcrew.domain.connections.connection import Connection
from threadcrew.domain.connections.pending import PendingConnection
from threadcrew.domain.crews.crew import Crew
from threadcrew.domain.federation import shared_rooms
from threadcrew.domain.federation.call_messages import Ending
from threadcrew.domain.federation.offers import Page
from threadcrew.domain.federation.peer_messages import Disposition, PeerMessage
from threadcrew.domain.federation.peers import Identity, Peer
from threadcrew.domain.files.file import File, Link, Rendition
from threadcrew.domain.hosts.host import Host
from threadcrew.domain.hosts.server_calls import ServerCall
from threadcrew.domain.messages import message, posts, tombstones
from threadcrew.domain.messages.albums import Album
from threadcrew.domain.messages.conversations import Conversation
from threadcrew.domain.messages.deferred import DeferredQueue
from threadcrew.domain.messages.lines import Line
from threadcrew.domain.messages.notes import Note
from threadcrew.domain.messages.summaries import Summary
from threadcrew.domain.people import accounts, installations
from threadcrew.domain.people.codes import Code
from threadcrew.domain.people.person import Person
from threadcrew.domain.schedules.schedule import Schedule
from threadcrew.domain.settings import Credentials, HostKeys, ModelKey, Preferences, Settings
from threadcrew.domain.task import waits
from threadcrew.domain.task.attempt_results import Report
from threadcrew.domain.task.origins import Scope
from threadcrew.domain.task.task import FinishedStep, Task
from threadcrew.domain.task.transcripts import Transcript
from threadcrew.domain.triggers import event
from threadcrew.domain.triggers.trigger import Trigger
from threadcrew.domain.usage import Spend
from threadcrew.domain.webchat import rooms
from threadcrew.store import keys
from threadcrew.store.table import Key
from threadcrew.wire.messages import Work
from threadcrew_host import home
from threadcrew_host.bots import workspaces
from threadcrew_host.runtimes import acp_agent
from threadcrew_host.steps import journal


class Kind(NamedTuple):
    key: Key | Callable[..., Key]
    type: object


RECORDS = {
    "account": Kind(keys.account, accounts.Account),
    "alarm": Kind(keys.alarm, alarms.Alarm),
    "album": Kind(keys.album, Album),
    "audit": Kind(keys.audit, list[AuditEvent]),
    "backlog": Kind(keys.backlog, shared_rooms.Backlog),
    "bot": Kind(keys.bot, bot.Bot),
    "browser_at": Kind(keys.browser_at, str),
    "call_ending": Kind(keys.call_ending, Ending),
    "call_from": Kind(keys.call_from, str),
    "callers_steps": Kind(keys.callers_steps, list[FinishedStep]),
    "card": Kind(keys.card, catalog.Card),
    "card_on": Kind(keys.card_on, catalog.Card),
    "cards_revision": Kind(keys.CARDS_REVISION, str),
    "claim": Kind(keys.claim, None),
    "code": Kind(keys.code, Code),
    "configured": Kind(keys.configured, bot.BotVersion),
    "configured_crew": Kind(keys.configured_crew, Crew),
    "connection": Kind(keys.connection, str),
    "contacts": Kind(keys.contacts, accounts.Contacts),
    "contents": Kind(keys.contents, bot.Contents),
    "conversation": Kind(keys.conversation, Conversation),
    "copy": Kind(keys.copy, tombstones.Copy),
    "copy_of_results": Kind(keys.copy_of_results, tombstones.Copy),
    "daily_summary": Kind(keys.DAILY_SUMMARY, alarms.DailySummary),
    "daily_usage": Kind(keys.daily_usage, Spend),
    "deferred": Kind(keys.deferred, DeferredQueue),
    "due_event": Kind(keys.due_event, event.DueEvent),
    "edition": Kind(keys.bot_version, bot.BotVersion),
    "entry": Kind(keys.entry, rooms.Entry),
    "envelope": Kind(keys.envelope, message.Envelope),
    "erasure": Kind(keys.erasure, float),
    "event": Kind(keys.event, event.Event),
    "event_body": Kind(keys.event_body, str),
    "event_receipt": Kind(keys.event_receipt, event.Receipt),
    "eviction": Kind(keys.eviction, installations.Eviction),
    "fact": Kind(keys.fact, Fact),
    "file": Kind(keys.file, File),
    "host": Kind(keys.host, Host),
    "identity": Kind(keys.IDENTITY, Identity),
    "indexing": Kind(keys.INDEXING, knowledge.Indexing),
    "installation": Kind(keys.installation, installations.Installation),
    "invitations": Kind(keys.invitations, shared_rooms.Invitations),
    "last_fact": Kind(keys.last_fact, LastFact),
    "letter": Kind(keys.peer_message, PeerMessage),
    "letter_seen": Kind(keys.peer_message_seen, Disposition),
    "line": Kind(keys.line, Line),
    "link": Kind(keys.link, Link),
    "listener": Kind(keys.listener, installations.Listener),
    "mailbox": Kind(keys.mailbox, str),
    "mcp_connection": Kind(keys.mcp_connection, Connection),
    "membership": Kind(keys.membership, Scope),
    "memory": Kind(keys.memory, bot.Memory),
    "memory_about": Kind(keys.memory_about, bot.Memory),
    "mirror": Kind(keys.mirror, shared_rooms.Mirror),
    "models_changed": Kind(keys.MODELS_CHANGED, float),
    "note": Kind(keys.note, Note),
    "opens_think": Kind(keys.opens_think, bool),
    "page": Kind(keys.page, Page),
    "pass": Kind(keys.pass_, accounts.Pass),
    "peer": Kind(keys.peer, Peer),
    "peer_usage": Kind(keys.peer_usage, Spend),
    "pending_connection": Kind(keys.pending_connection, PendingConnection),
    "people_revision": Kind(keys.PEOPLE_REVISION, str),
    "person": Kind(keys.person, Person),
    "post": Kind(keys.post, posts.Post),
    "posted": Kind(keys.posted, posts.Posted),
    "predecessor": Kind(keys.predecessor, str),
    "preferences": Kind(keys.preferences, Preferences),
    "project": Kind(keys.project, project.Project),
    "read_mark": Kind(keys.read_mark, rooms.ReadMark),
    "read_only_marks": Kind(keys.read_only_marks, servers.ReadOnlyMarks),
    "rendition": Kind(keys.rendition, Rendition),
    "report": Kind(keys.report, Report),
    "request_of_author": Kind(keys.request_of_author, tuple[float, str] | None),
    "request_of_peer": Kind(keys.request_of_peer, None),
    "room": Kind(keys.room, rooms.Room),
    "room_change": Kind(keys.room_change, rooms.RoomChange),
    "room_of_task": Kind(keys.room_of_task, message.Address),
    "room_usage": Kind(keys.room_usage, Spend),
    "roster": Kind(keys.roster, catalog.Roster),
    "said": Kind(keys.said, shared_rooms.Said),
    "saved_crew": Kind(keys.saved_crew, Crew),
    "schedule": Kind(keys.schedule, Schedule),
    "schedule_in_room": Kind(keys.schedule_in_room, str),
    "schedule_of_author": Kind(keys.schedule_of_author, str),
    "sealed_work": Kind(keys.sealed_work, bytes),
    "search_index": Kind(keys.search_index, knowledge.SearchIndex),
    "seat": Kind(keys.seat, str),
    "sent": Kind(keys.sent, int),
    "server_call": Kind(keys.server_call, ServerCall),
    "settings": Kind(keys.SETTINGS, Settings),
    "sharing": Kind(keys.sharing, shared_rooms.Sharing),
    "sign_in": Kind(keys.sign_in, accounts.SignIn),
    "sign_in_of": Kind(keys.sign_in_of, accounts.SignIn),
    "site": Kind(keys.site, project.Site),
    "slot": Kind(keys.slot, posts.Slot),
    "socket_ticket": Kind(keys.socket_ticket, accounts.SocketTicket),
    "sockets": Kind(keys.sockets, accounts.Sockets),
    "step": Kind(keys.step, FinishedStep),
    "summary": Kind(keys.summary, Summary),
    "task": Kind(keys.task, Task),
    "task_room": Kind(keys.task_room, catalog.TaskRoom),
    "tombstone": Kind(keys.tombstone, tombstones.Tombstone),
    "tool_list": Kind(keys.tool_list, servers.ToolList),
    "total_usage": Kind(keys.total_usage, Spend),
    "transcript": Kind(keys.transcript, Transcript),
    "trigger": Kind(keys.trigger, Trigger),
    "unfinished": Kind(keys.unfinished, str),
    "usage": Kind(keys.usage, Spend),
    "version": Kind(keys.version, project.Version),
    "wait_of_author": Kind(keys.wait_of_author, str),
    "waiters": Kind(keys.waiters, waits.Waiters),
    "waiting_for_bot": Kind(keys.waiting_for_bot, str),
    "waiting_of_author": Kind(keys.waiting_of_author, str),
    "warning": Kind(keys.warning, str),
    "watch": Kind(keys.watch, waits.Watch),
}

ALIASES = [keys.of_crew]
"""The functions of `keys` that only choose between other kinds' keys."""

UNRELEASED_KEYS = []
"""The functions and constants of `keys` that no release has had. Move them to `RECORDS` before recording the next."""

HOME_FILES = {
    "identity.json": home.Identity,
    "journal/*.json": journal.Entry,
    "contexts/*.json": acp_agent._Session | list[dict[str, str]] | str,
    "builds/*/session.json": acp_agent._Session,
    "workspaces/*.json": workspaces.Made,
    "workspaces/*/*.json": bot.Contents,
}

SECRETS = {"MODEL_KEYS": dict[str, ModelKey], "HOST_KEYS": HostKeys}

ENCRYPTED = {"credentials": Credentials, "work": Work, "tokens": tokens._Bound}

TYPES = {name: kind.type for name, kind in RECORDS.items()} | HOME_FILES | SECRETS | ENCRYPTED
