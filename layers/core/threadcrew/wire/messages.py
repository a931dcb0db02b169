"""The messages between a host and its deployment. Unknown fields are ignored, so a new one needs only a default.

A host says all that it is doing, and is told all that is wanted of it. No message depends on an earlier one, so any
of them may be lost or repeated.
"""

from typing import Annotated, Any

from msgspec import Meta

from threadcrew.domain.bots.bot import Contents, Material
from threadcrew.domain.bots.servers import Offer
from threadcrew.domain.builds.contracts import MAX_CHECKS, MAX_SCREENSHOTS, Abilities, Contract, Finding
from threadcrew.domain.files.file import MAX_FILE_BYTES, MAX_FILES, File, Unread
from threadcrew.domain.record import Record
from threadcrew.domain.task.hints import LONGEST_CHOICE, LONGEST_QUESTION, MOST_CHOICES
from threadcrew.domain.task.waits import WaitRequest

PROTOCOL = 1
LARGEST_FRAME = 30_000  # API Gateway closes a socket over 32 KB
LARGEST_MESSAGE = 16_000_000
LONGEST_RESULT = 2_000_000
LONGEST_DETAIL = 20_000
LONGEST_ARGUMENT = 400
LARGEST_ANSWER = 6_000_000
MOST_STEPS = 32
MOST_CALLS = 32
MOST_SERVERS = 50
MOST_WORKSPACES = 100
MOST_DOLLARS = 100_000
MOST_COUNT = 2**40

PAIR_PATH = "/hosts/v1/pair"
TICKET_PATH = "/hosts/v1/ticket"

Name = Annotated[str, Meta(pattern=r"^[\w-]{1,64}$")]
BotId = Annotated[str, Meta(pattern=r"^[\w-]{1,128}$")]
Detail = Annotated[str, Meta(max_length=LONGEST_DETAIL)]
Count = Annotated[int, Meta(ge=0, le=MOST_COUNT)]
Dollars = Annotated[float, Meta(ge=0, le=MOST_DOLLARS)]
PublicKey = Annotated[bytes, Meta(max_length=200)]
Capabilities = Annotated[dict[Name, Count], Meta(max_length=50)]
"""Maps each capability's name to its version."""
Argument = Annotated[str, Meta(max_length=LONGEST_ARGUMENT)]
HintIds = Annotated[tuple[Name, ...], Meta(max_length=1_000)]

# Over HTTP


class Pair(Record, frozen=True):
    code: str
    signing_key: PublicKey
    sealing_key: PublicKey


class Paired(Record, frozen=True):
    host: str


class TicketRequest(Record, frozen=True):
    host: Name
    proof: str
    protocol: int


class Ticket(Record, frozen=True):
    ticket: str
    socket_url: str
    """The socket's address, which may be relative to the address that gave the ticket."""


class Failure(Record, frozen=True):
    error: str
    final: bool = False
    """Whether a retry cannot help."""


# Over the socket, from the host


class Progress(Record, frozen=True):
    events: Count = 0
    """A counter that rises with every sign of work."""
    actions: Count = 0
    characters: Count = 0
    doing: Detail = ""
    text: Detail = ""
    """The beginning of the answer, as far as that is safe to show."""
    is_filtered: bool = False
    """Whether the host knows that `text` holds no reasoning. Otherwise it is not shown."""
    is_in_outage: bool = False
    """Whether the model server is unavailable and being retried. `doing` says why."""


class Request(Record, frozen=True):
    """An agent asks for permission. A step has one open at a time, and numbers them from 1."""

    number: Count
    kind: Name
    command: Detail
    directory: Detail = ""
    reason: Detail = ""
    cut: bool = False
    """Whether the request shows less than the agent would do."""
    verdict: Name | None = None
    """Set if the host decided: approved or denied by its own user, expired, refused or withdrawn."""


class Checked(Record, frozen=True):
    """The host's check of a build's round. Files are named by their ids, from `Kept`."""

    findings: Annotated[tuple[Finding, ...], Meta(max_length=2 * MAX_CHECKS)] = ()
    source: Name | None = None
    package: Name | None = None
    sums: Name | None = None
    screenshots: Annotated[tuple[Name, ...], Meta(max_length=MAX_SCREENSHOTS)] = ()
    url: Annotated[str, Meta(max_length=2_000)] = ""
    unpublished: Detail = ""


class Question(Record, frozen=True):
    """What an agent asks its task's author. The reply comes with the step's next attempt."""

    question: Annotated[str, Meta(min_length=1, max_length=LONGEST_QUESTION)]
    choices: Annotated[tuple[Annotated[str, Meta(max_length=LONGEST_CHOICE)], ...], Meta(max_length=MOST_CHOICES)] = ()


class Outcome(Record, frozen=True):
    text: Annotated[str, Meta(max_length=LONGEST_RESULT)] = ""
    error: Detail | None = None
    interrupted: bool = False
    tokens: Count = 0
    dollars: Dollars | None = None
    """The step's cost, or None if the agent reports none."""
    files: Annotated[tuple[Name, ...], Meta(max_length=MAX_FILES)] = ()
    """The ids of the files that the step made, from `Kept`."""
    unread: Annotated[tuple[Unread, ...], Meta(max_length=300)] = ()
    unsent: Annotated[tuple[Detail, ...], Meta(max_length=MAX_FILES)] = ()
    """The names of the step's files that were not sent: too large, too many, empty or links."""
    checked: Checked | None = None
    """The check's result, if the step is a build's round."""
    is_filtered: bool = False
    """The host has taken the reasoning out of `text`."""
    is_cut_off: bool = False
    """`text` ends at the model's token limit. `error` says so too, for a deployment that does not know this field."""
    is_shortened: bool = False
    """The model was given less than there was, to fit its context."""
    is_withheld: bool = False
    """Words that may be an unknown model's reasoning were taken out of `text`."""
    is_over_limit: bool = False
    """The host has stopped the agent because `Wanted.is_over_limit` said so."""
    question: Question | None = None
    set_aside: HintIds = ()
    """The hints that the agent has found to be about something else."""
    passed_to: Annotated[str, Meta(max_length=LONGEST_ARGUMENT)] | None = None
    """The bot to which the agent wants to pass the request. An empty name means the concierge."""
    waits: bool = False
    """Whether the step begins the last wait that `AskToWait` has accepted."""

    @property
    def goes_on_later(self) -> bool:
        """Whether the step has a further attempt, which may be days away."""
        return self.question is not None or self.waits


class StepReport(Record, frozen=True):
    task: Name
    attempt: Count
    context: Name
    progress: Progress = Progress()
    requests: Annotated[tuple[Request, ...], Meta(max_length=50)] = ()
    outcome: Outcome | None = None
    workspace: str = ""
    """The bot's id, if it is a created bot."""
    dollars: Dollars | None = None
    """The cost that the agent has reported so far."""
    tokens: Count = 0
    """The tokens that the agent has reported so far."""


class HostedBot(Record, frozen=True):
    """How many more steps a bot can take, and what its runtime supports."""

    free: Count
    capabilities: Capabilities = {}


class Builder(Record, frozen=True):
    offer: HostedBot
    abilities: Abilities


class NewBots(Record, frozen=True):
    """What a host offers to created bots, which its `host.yaml` does not name."""

    concurrency: Count
    """How many steps each bot runs at once."""
    capabilities: Capabilities = {}


class AnsweredFile(Record, frozen=True):
    name: str
    media_type: str
    content: bytes
    is_for_people: bool


class ServerAnswer(Record, frozen=True):
    """What an MCP server on the host has answered, without its secrets."""

    text: str = ""
    """The tool's result, or with `failure` the reason."""
    files: tuple[AnsweredFile, ...] = ()
    offer: Offer = Offer()
    failure: str = ""
    """`failed` for the tool's own error, or `not_made`. After any other, such as `in_doubt`, it may have acted."""


class CallReport(Record, frozen=True):
    id: Name
    answer: Annotated[bytes, Meta(max_length=LARGEST_ANSWER)] | None = None
    """A `ServerAnswer` as JSON. It is decoded only later, so that a bad one cannot fail the whole sync."""


class HostCall(Record, frozen=True):
    """A call from a host. The reply carries the same id."""

    id: Count
    host: Name


class Sync(HostCall, frozen=True, tag="sync"):
    """Reports the host's whole state, and claims as much work as its bots are free for."""

    process: Name
    """A random id that changes at every start of the host."""
    bots: Annotated[dict[Name, HostedBot], Meta(max_length=200)]
    steps: Annotated[tuple[StepReport, ...], Meta(max_length=2 * MOST_STEPS)] = ()
    new_bots: NewBots | None = None
    """None unless the host takes created bots."""
    workspaces: Annotated[tuple[BotId, ...], Meta(max_length=MOST_WORKSPACES)] = ()
    """The created bots that have a workspace here, under the serial that the host was last told."""
    builder: Builder | None = None
    """None unless the host takes builds."""
    servers: Annotated[tuple[Name, ...], Meta(max_length=MOST_SERVERS)] = ()
    """The MCP servers that `host.yaml` has."""
    calls: Annotated[tuple[CallReport, ...], Meta(max_length=MOST_CALLS)] = ()


class Upload(HostCall, frozen=True, tag="upload"):
    """Asks where to put a file, or a sync that is too large for a frame."""

    size: Annotated[int, Meta(ge=1, le=MAX_FILE_BYTES)] = LARGEST_MESSAGE


class Uploaded(HostCall, frozen=True, tag="uploaded"):
    name: Name


class StepCall(HostCall, frozen=True):
    """A call for a step that the host is running."""

    task: Name
    attempt: Count


class Fetch(StepCall, frozen=True, tag="fetch"):
    file: Name


class Keep(StepCall, frozen=True, tag="keep"):
    """Stores an upload as one of the step's files."""

    upload: Name
    number: Annotated[int, Meta(ge=0, lt=MAX_FILES)]
    name: Detail
    sha256: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]


class ReadHistory(StepCall, frozen=True, tag="read_history"):
    count: Count
    until: Annotated[str, Meta(max_length=100)] = ""
    search: Annotated[str, Meta(max_length=400)] = ""


class OpenFile(StepCall, frozen=True, tag="open_file"):
    """Reads a part of one of the conversation's files. The reply is a `History`."""

    name: Annotated[str, Meta(max_length=400)]
    start: Count = 0
    search: Annotated[str, Meta(max_length=400)] = ""


class ReadMaterial(StepCall, frozen=True, tag="read_material"):
    digest: Name


class ReadRoom(StepCall, frozen=True, tag="read_room"):
    """Reads a room, or searches for `words`. The reply is a `History`."""

    room: Argument = ""
    since: Argument = ""
    until: Argument = ""
    words: Argument = ""


class TakeHints(StepCall, frozen=True, tag="take_hints"):
    """Takes the hints that wait. The reply has all but the `known` ones, so the call can be repeated."""

    known: HintIds = ()


class AskToWait(StepCall, frozen=True, tag="ask_to_wait"):
    """Has a wait checked, which is to begin when the attempt ends. The reply is a `WaitChecked`."""

    asked: WaitRequest


FromHost = (
    Sync | Upload | Uploaded | Fetch | Keep | ReadHistory | OpenFile | ReadMaterial | ReadRoom | TakeHints | AskToWait
)

# Over the socket, to the host


class Workspace(Record, frozen=True):
    """What a created bot's workspace must hold."""

    id: BotId
    """The id of the bot's card."""
    skills: tuple[Material, ...] = ()
    knowledge: tuple[Material, ...] = ()


class BuildRound(Record, frozen=True):
    """One round of a build. `Work.context` identifies its directory and its agent's session."""

    contract: Contract
    round: int
    seconds: int


class Work(Record, frozen=True):
    """One step for a host. It is stored and sent only encrypted to that host's key."""

    bot: str
    context: str
    """A bot's steps with the same context share the agent's memory."""
    worktree: str
    step: str
    """An id that is the same for every attempt at one step."""
    system: str
    request: str
    history: str = ""
    """The conversation's history, for an agent that is new to the context."""
    news: str = ""
    """The part of the history that an agent which knows the context has not seen."""
    room: str = ""
    approval_s: int = 600
    files: tuple[File, ...] = ()
    wants_preview: bool = False
    has_history: bool = False
    """Whether the step may call `ReadHistory`."""
    has_earlier: bool = False
    """Whether `ReadHistory` may bring more than `history` has."""
    workspace: Workspace | None = None
    """A created bot's workspace, or None for a bot that `host.yaml` names."""
    order: BuildRound | None = None
    has_files: bool = False
    """Whether `OpenFile` may bring something."""
    known_hints: tuple[str, ...] = ()
    """The hints whose words `request` has."""
    can_ask: bool = False
    """Whether the outcome may be a `Question`."""
    reads_rooms: bool = False
    """Whether the step may call `ReadRoom`."""
    can_pass: bool = False
    """Whether the outcome may have `passed_to`."""
    can_wait: bool = False
    """Whether the step may call `AskToWait`."""
    triggers: str = ""
    """The triggers whose events the step may wait for, as a list for its agent."""


class Claimed(Record, frozen=True):
    task: Name
    attempt: int
    sealed: bytes
    hints: tuple[str, ...] = ()
    """As in `Wanted`."""


class ServerRequest(Record, frozen=True):
    """A request to one of the host's MCP servers. It is stored and sent only encrypted to that host's key."""

    server: str
    task: str
    program: str = ""
    """The digest of the command that the deployment expects, if it names one. Only `host.yaml` says what runs."""
    tool: str | None = None
    """The tool to call, or None to list the tools."""
    arguments: dict[str, Any] = {}


class ClaimedCall(Record, frozen=True):
    id: Name
    sealed: bytes


class Wanted(Record, frozen=True):
    task: str
    attempt: int
    request: int = 0
    approved: bool = False
    """The verdict on `request`, which is 0 while there is none."""
    is_over_limit: bool = False
    """The step has reached a budget or a cap. An agent that is still at work is stopped, and a check goes on."""
    hints: tuple[str, ...] = ()
    """The ids of the task's hints. The step calls `TakeHints` before its next turn if it lacks one."""


class Synced(Record, frozen=True, tag="synced"):
    """A reported step that is not `wanted` is over: its outcome is stored, or it has to be cancelled."""

    id: int
    again_s: float
    wanted: tuple[Wanted, ...] = ()
    claimed: tuple[Claimed, ...] = ()
    serial: str = ""
    """Identifies this host in this deployment. The host records its workspaces under it."""
    unwanted: tuple[str, ...] = ()
    """The reported workspaces that the host must remove."""
    wanted_calls: tuple[str, ...] = ()
    """The reported calls that are not over."""
    claimed_calls: tuple[ClaimedCall, ...] = ()


class UploadForm(Record, frozen=True, tag="upload_form"):
    id: int
    name: str
    url: str
    fields: dict[str, str]


class Download(Record, frozen=True, tag="download"):
    """Gives the address of a reply that is too large for a frame."""

    id: int
    url: str


class Located(Record, frozen=True, tag="located"):
    id: int
    url: str


class Kept(Record, frozen=True, tag="kept"):
    id: int
    file: str


class History(Record, frozen=True, tag="history"):
    id: int
    text: str
    file: File | None = None
    """An image or a scan that was opened. The step may now fetch it."""


class Hints(Record, frozen=True, tag="hints"):
    id: int
    ids: tuple[str, ...] = ()
    text: str = ""
    """The hints as the agent is told of them."""
    files: tuple[File, ...] = ()


class WaitChecked(Record, frozen=True, tag="wait_checked"):
    id: int
    objection: str = ""
    """Why the wait cannot begin, in words for the agent. Empty if it can."""


class Supplied(Record, frozen=True, tag="supplied"):
    id: int
    contents: Contents


class Refused(Record, frozen=True, tag="refused"):
    id: int
    error: str
    final: bool = False


class NotifyHost(Record, frozen=True, tag="ring"):
    """Asks the host to sync, because something has changed."""


Reply = Synced | UploadForm | Download | Located | Kept | History | Hints | WaitChecked | Supplied | Refused
ToHost = Reply | NotifyHost
