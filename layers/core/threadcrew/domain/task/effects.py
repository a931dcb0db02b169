"""What a rule returns: the new task, and what has to happen because of it."""

from collections.abc import Callable
from typing import Literal

from threadcrew.domain.audit import Audit
from threadcrew.domain.bots.bot import Forget, Memory
from threadcrew.domain.builds.project import Version
from threadcrew.domain.federation.peer_messages import Send
from threadcrew.domain.messages.message import Address, Author
from threadcrew.domain.messages.posts import Content
from threadcrew.domain.record import Record
from threadcrew.domain.task.attempt_results import Command, Personalise, Report, Spoken
from threadcrew.domain.task.room_calls import RoomCall
from threadcrew.domain.task.task import FinishedStep, Task
from threadcrew.domain.task.transcripts import Transcript


class Start(Record, frozen=True):
    task: str
    run: int


class StartInWorker(Start, frozen=True, tag="start"):
    """Has the model function begin a direct task. A sender that cannot invoke it starts the execution instead."""


class Advance(Record, frozen=True, tag="advance"):
    """Has the deliver function accept a direct task's result, and start an execution if the task is unfinished."""

    conversation: str
    task: str
    run: int


class Wake(Record, frozen=True):
    token: str
    move: Literal["accept", "finish"] = "accept"
    """`finish` guesses that the task is about to end, which saves a plain answer one state transition."""


class Dispatch(Record, frozen=True):
    task: str
    attempt: int


class Summarise(Record, frozen=True, tag="summarise"):
    """Has the model function bring a conversation's summary up to date."""

    conversation: str


class CheckServer(Record, frozen=True, tag="check_server"):
    """Has the model function list an MCP server's tools, for the console."""

    server: str


class IndexKnowledge(Record, frozen=True, tag="index_knowledge"):
    """Has the model function bring the indexes of all bots' knowledge up to date."""


class Gather(Record, frozen=True, tag="gather"):
    """Has the platform worker fetch what a task's first step has to see."""

    task: str
    attempt: int


class Assemble(Record, frozen=True, tag="assemble"):
    album: str


class RetryDeferred(Record, frozen=True, tag="retry_deferred"):
    """Has the platform worker retry the look-ups for a queue of deferred messages."""

    queue: str


class RunSchedule(Record, frozen=True, tag="occur"):
    """Has the platform worker start the run of a schedule that is due."""

    schedule: str


class RunTrigger(Record, frozen=True, tag="run_trigger"):
    """Has the platform worker open tasks for a trigger's events that are due."""

    trigger: str


class FlushPeerOutbox(Record, frozen=True, tag="mail"):
    """Has the platform worker send the peer message whose id is `letter`, or else all that wait for the peer."""

    peer: str
    letter: str = ""


class Check(Record, frozen=True, tag="check"):
    """Has the installation worker compare an installation with its platform."""

    installation: str


class CheckAbsent(Record, frozen=True, tag="check_absent"):
    """Has the installation worker check each of an app's installations that is not `present`."""

    app: str
    present: tuple[str, ...]


class Evict(Record, frozen=True, tag="evict"):
    eviction: str


class SettleConnection(Record, frozen=True, tag="settle_connection"):
    """Has the connection worker revoke an ended connection, or repeat a refresh that was cut short."""

    connection: str


class CatchUp(Record, frozen=True, tag="catch_up"):
    """A step's call for more history. The platform worker takes the place from the task, never from the caller."""

    task: str
    attempt: int
    count: int


class FetchFile(Record, frozen=True, tag="fetch_file"):
    """A step's call for an earlier file. The platform worker looks for it only in what that step may see."""

    task: str
    attempt: int
    attachment: str


class SignGrant(Record, frozen=True, tag="sign_grant"):
    """The API's call to sign a request for a peer's file."""

    to: str
    grant: dict[str, str | int | bool]


class CopyFile(Record, frozen=True, tag="copy_file"):
    """The API's call to fetch and check a peer's file for a member. As a signal, it goes on with a slow one."""

    room: str
    message: int
    file: str
    account: str
    within_s: float


class Verify(Record, frozen=True, tag="verify"):
    """The API's call to ask a platform or a provider whether an account's origin is still admitted."""

    identity: str
    installation: str = ""
    """The installation to ask first."""


class FindAuthor(Record, frozen=True, tag="find_author"):
    """The API's call to ask a platform whether a task's author is still in its room."""

    task: str


class FindPerson(Record, frozen=True, tag="find_person"):
    """The API's call to ask these installations whether they have a person."""

    id: str
    installations: tuple[str, ...]


class FindRooms(Record, frozen=True, tag="find_rooms"):
    """The API's call to ask the platforms for the names of rooms, by their keys."""

    rooms: tuple[str, ...]


class FindMember(Record, frozen=True, tag="find_member"):
    """The API's call to ask whether a person may ask in a room, and with which roles."""

    address: Address
    person: Author


class SealSecret(Record, frozen=True, tag="seal_secret"):
    """The API's call to have a trigger's secret encrypted."""

    secret: str


ConsoleCall = FindAuthor | FindPerson | FindRooms | FindMember | SealSecret
PlatformCall = CatchUp | FetchFile | SignGrant | CopyFile | Verify | ConsoleCall | RoomCall
"""A call to the platform worker whose caller waits for the reply."""


class FlushOutbox(Record, frozen=True):
    conversation: str
    typing: str | None = None
    """The task for which to show that a bot is at work."""


class NotifyHost(Record, frozen=True):
    """Tells a host to sync."""

    connection: str


class Announce(Record, frozen=True):
    """Tells browsers that a room has changed. Without a room, it is their invitations or the list of people."""

    connections: tuple[str, ...]
    room: str
    version: int


class HangUp(Record, frozen=True):
    connection: str


class WakeHost(Record, frozen=True):
    """An entry in the wake queue: about work that waits for a host, or without a task, a host that may be idle."""

    host: str
    task: str | None = None
    attempt: int = 0
    after_s: int = 0


ForDeliver = FlushOutbox | Advance
ForModel = StartInWorker | Dispatch | Summarise | CheckServer | IndexKnowledge
ForPlatformWorker = Gather | Assemble | RetryDeferred | RunSchedule | RunTrigger | FlushPeerOutbox | CopyFile
ForInstallationWorker = Check | CheckAbsent | Evict
ForSockets = NotifyHost | Announce | HangUp
ForWorkers = ForModel | ForPlatformWorker | ForInstallationWorker | SettleConnection
Signal = Start | Wake | ForDeliver | WakeHost | ForWorkers | ForSockets
"""Sent after the commit. A signal carries ids only, and may vanish or arrive twice."""


class Elsewhere(Record, frozen=True):
    """A post for a conversation that need not be the one that asked."""

    address: Address
    content: Content


Kept = Spoken | FinishedStep | Report | Personalise | Transcript | Memory | Forget | Version
Outgoing = Elsewhere | Send
Effect = Audit | Content | Outgoing | Kept | Command | Signal


class Change(Record, frozen=True):
    task: Task
    effects: tuple[Effect, ...] = ()

    def then(self, rule: Callable[[Task], "Change"]) -> "Change":
        following = rule(self.task)
        return Change(following.task, self.effects + following.effects)


def change(task: Task, *effects: Effect) -> Change:
    return Change(task, effects)
