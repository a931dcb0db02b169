"""The type of every stored record and file.

The names on the left are in the recordings, and stay as they are. When code moves, change only what they point to.
"""

from collections.abc import Callable
from typing import NamedTuple

from threadcrew.domain.audit import AuditEvent
from threadcrew.domain.bots import bot, catalog
from threadcrew.domain.bots.facts import Fact
from threadcrew.domain.builds import project
from threadcrew.domain.federation import shared_rooms
from threadcrew.domain.federation.call_messages import Ending
from threadcrew.domain.federation.offers import Page
from threadcrew.domain.federation.peer_messages import Disposition, PeerMessage
from threadcrew.domain.federation.peers import Identity, Peer
from threadcrew.domain.files.file import File, Link
from threadcrew.domain.hosts.host import Host
from threadcrew.domain.messages import message, posts
from threadcrew.domain.messages.albums import Album
from threadcrew.domain.messages.conversations import Conversation
from threadcrew.domain.messages.lines import Line
from threadcrew.domain.people import accounts, installations
from threadcrew.domain.people.codes import Code
from threadcrew.domain.people.person import Person
from threadcrew.domain.schedules.schedule import Schedule
from threadcrew.domain.settings import Credentials, HostKeys, ModelKey, Preferences, Settings
from threadcrew.domain.task.attempt_results import Report
from threadcrew.domain.task.origins import Scope
from threadcrew.domain.task.task import FinishedStep, Task
from threadcrew.domain.task.transcripts import Transcript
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
    "claim": Kind(keys.claim, None),
    "code": Kind(keys.code, Code),
    "configured": Kind(keys.configured, bot.BotVersion),
    "connection": Kind(keys.connection, str),
    "contacts": Kind(keys.contacts, accounts.Contacts),
    "contents": Kind(keys.contents, bot.Contents),
    "conversation": Kind(keys.conversation, Conversation),
    "edition": Kind(keys.bot_version, bot.BotVersion),
    "entry": Kind(keys.entry, rooms.Entry),
    "envelope": Kind(keys.envelope, message.Envelope),
    "erasure": Kind(keys.erasure, float),
    "eviction": Kind(keys.eviction, installations.Eviction),
    "fact": Kind(keys.fact, Fact),
    "file": Kind(keys.file, File),
    "host": Kind(keys.host, Host),
    "identity": Kind(keys.IDENTITY, Identity),
    "installation": Kind(keys.installation, installations.Installation),
    "invitations": Kind(keys.invitations, shared_rooms.Invitations),
    "letter": Kind(keys.peer_message, PeerMessage),
    "letter_seen": Kind(keys.peer_message_seen, Disposition),
    "line": Kind(keys.line, Line),
    "link": Kind(keys.link, Link),
    "mailbox": Kind(keys.mailbox, str),
    "membership": Kind(keys.membership, Scope),
    "memory": Kind(keys.memory, bot.Memory),
    "memory_about": Kind(keys.memory_about, bot.Memory),
    "mirror": Kind(keys.mirror, shared_rooms.Mirror),
    "page": Kind(keys.page, Page),
    "pass": Kind(keys.pass_, accounts.Pass),
    "peer": Kind(keys.peer, Peer),
    "peer_usage": Kind(keys.peer_usage, Spend),
    "person": Kind(keys.person, Person),
    "post": Kind(keys.post, posts.Post),
    "posted": Kind(keys.posted, posts.Posted),
    "predecessor": Kind(keys.predecessor, str),
    "preferences": Kind(keys.preferences, Preferences),
    "project": Kind(keys.project, project.Project),
    "read_mark": Kind(keys.read_mark, rooms.ReadMark),
    "report": Kind(keys.report, Report),
    "request_of_author": Kind(keys.request_of_author, tuple[float, str] | None),
    "request_of_peer": Kind(keys.request_of_peer, None),
    "room": Kind(keys.room, rooms.Room),
    "room_change": Kind(keys.room_change, rooms.RoomChange),
    "room_of_task": Kind(keys.room_of_task, message.Address),
    "roster": Kind(keys.roster, catalog.Roster),
    "said": Kind(keys.said, shared_rooms.Said),
    "schedule": Kind(keys.schedule, Schedule),
    "schedule_in_room": Kind(keys.schedule_in_room, str),
    "schedule_of_author": Kind(keys.schedule_of_author, str),
    "sealed_work": Kind(keys.sealed_work, bytes),
    "seat": Kind(keys.seat, str),
    "sent": Kind(keys.sent, int),
    "settings": Kind(keys.SETTINGS, Settings),
    "sharing": Kind(keys.sharing, shared_rooms.Sharing),
    "sign_in": Kind(keys.sign_in, accounts.SignIn),
    "sign_in_of": Kind(keys.sign_in_of, accounts.SignIn),
    "site": Kind(keys.site, project.Site),
    "slot": Kind(keys.slot, posts.Slot),
    "socket_ticket": Kind(keys.socket_ticket, accounts.SocketTicket),
    "sockets": Kind(keys.sockets, accounts.Sockets),
    "step": Kind(keys.step, FinishedStep),
    "task": Kind(keys.task, Task),
    "task_room": Kind(keys.task_room, catalog.TaskRoom),
    "total_usage": Kind(keys.total_usage, Spend),
    "transcript": Kind(keys.transcript, Transcript),
    "unfinished": Kind(keys.unfinished, str),
    "usage": Kind(keys.usage, Spend),
    "version": Kind(keys.version, project.Version),
    "waiting_for_bot": Kind(keys.waiting_for_bot, str),
    "waiting_of_author": Kind(keys.waiting_of_author, str),
    "warning": Kind(keys.warning, str),
}

UNRELEASED_KEYS = [
    keys.alarm,
    keys.DAILY_SUMMARY,
    keys.configured_crew,
    keys.saved_crew,
    keys.of_crew,
    keys.memory_about,
    keys.copy,
    keys.copy_of_results,
    keys.tombstone,
    keys.daily_usage,
    keys.room_usage,
    keys.deferred,
    keys.last_fact,
    keys.listener,
    keys.note,
    keys.mcp_connection,
    keys.pending_connection,
    keys.INDEXING,
    keys.search_index,
    keys.waiters,
    keys.watch,
    keys.trigger,
    keys.event,
    keys.due_event,
    keys.event_body,
    keys.event_receipt,
    keys.wait_of_author,
    keys.MODELS_CHANGED,
    keys.opens_think,
    keys.PEOPLE_REVISION,
    keys.CARDS_REVISION,
    keys.rendition,
    keys.summary,
    keys.server_call,
    keys.tool_list,
    keys.read_only_marks,
]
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

ENCRYPTED = {"credentials": Credentials, "work": Work}

TYPES = {name: kind.type for name, kind in RECORDS.items()} | HOME_FILES | SECRETS | ENCRYPTED
