"""What the two sides say. A reader ignores a field that it does not know, so a new one needs only a default.

A host says all that it is doing, and is told all that is wanted of it. No message depends on an earlier one, so any
of them may be lost or repeated.
"""

from typing import Annotated

from msgspec import Meta

from threadcrew.domain.bots.bot import Contents, Material
from threadcrew.domain.builds.contracts import MAX_CHECKS, Abilities, Contract, Finding
from threadcrew.domain.files.file import MAX_FILE_BYTES, MAX_FILES, File, Unread
from threadcrew.domain.record import Record

PROTOCOL = 1
LARGEST_FRAME = 30_000  # API Gateway closes a socket over 32 KB
LARGEST_MESSAGE = 16_000_000
LONGEST_RESULT = 2_000_000
LONGEST_DETAIL = 20_000
MOST_STEPS = 32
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
"""The version of each."""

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
    """It may be relative to the address that gave the ticket."""


class Failure(Record, frozen=True):
    error: str
    final: bool = False
    """Trying again cannot help."""


# Over the socket, from the host


class Progress(Record, frozen=True):
    events: Count = 0
    """Rises with every sign of work."""
    actions: Count = 0
    characters: Count = 0
    doing: Detail = ""
    text: Detail = ""
    """The beginning of its answer, as far as that is safe to show."""
    is_filtered: bool = False
    """The host knows that `text` is no reasoning. Otherwise it is not shown."""
    is_in_outage: bool = False
    """The latest event is that its model server is unavailable, and is being asked again. `doing` says why."""


class Request(Record, frozen=True):
    """An agent asks for permission. A step has one open at a time, and numbers them from 1."""

    number: Count
    kind: Name
    command: Detail
    directory: Detail = ""
    reason: Detail = ""
    cut: bool = False
    """This is not all that the agent would do."""
    verdict: Name | None = None
    """If the host has settled it itself: approved or denied by its own user, expired, refused or withdrawn."""


class Checked(Record, frozen=True):
    """What the host program has made of a build's directory. Its files are named by their ids, from `Kept`."""

    findings: Annotated[tuple[Finding, ...], Meta(max_length=2 * MAX_CHECKS)] = ()
    source: Name | None = None
    package: Name | None = None
    sums: Name | None = None
    screenshots: Annotated[tuple[Name, ...], Meta(max_length=MAX_FILES - 3)] = ()
    url: Annotated[str, Meta(max_length=2_000)] = ""
    unpublished: Detail = ""


class Outcome(Record, frozen=True):
    text: Annotated[str, Meta(max_length=LONGEST_RESULT)] = ""
    error: Detail | None = None
    interrupted: bool = False
    tokens: Count = 0
    dollars: Dollars | None = None
    """None if the agent does not say."""
    files: Annotated[tuple[Name, ...], Meta(max_length=MAX_FILES)] = ()
    """The ids of those that it has made, from `Kept`."""
    unread: Annotated[tuple[Unread, ...], Meta(max_length=300)] = ()
    unsent: Annotated[tuple[Detail, ...], Meta(max_length=MAX_FILES)] = ()
    """The names of files that it has made, and that were too large, too many, empty or links."""
    checked: Checked | None = None
    """Of a build."""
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


class StepReport(Record, frozen=True):
    task: Name
    attempt: Count
    context: Name
    progress: Progress = Progress()
    requests: Annotated[tuple[Request, ...], Meta(max_length=50)] = ()
    outcome: Outcome | None = None
    workspace: str = ""
    """The id of its bot, if that is a created one."""
    dollars: Dollars | None = None
    """What its agent has said that it has cost so far."""
    tokens: Count = 0
    """What its agent has said that it has used so far."""


class HostedBot(Record, frozen=True):
    """A bot of the host."""

    free: Count
    capabilities: Capabilities = {}


class Builder(Record, frozen=True):
    offer: HostedBot
    abilities: Abilities


class NewBots(Record, frozen=True):
    """What a host offers to every bot that its own file does not name."""

    concurrency: Count
    """Of each."""
    capabilities: Capabilities = {}


class Call(Record, frozen=True):
    """Its reply carries the same id."""

    id: Count
    host: Name


class Sync(Call, frozen=True, tag="sync"):
    """Also claims as much work as its bots are free for."""

    process: Name
    """New at every start of the host."""
    bots: Annotated[dict[Name, HostedBot], Meta(max_length=200)]
    steps: Annotated[tuple[StepReport, ...], Meta(max_length=2 * MOST_STEPS)] = ()
    new_bots: NewBots | None = None
    """None unless its user allows them."""
    workspaces: Annotated[tuple[BotId, ...], Meta(max_length=MOST_WORKSPACES)] = ()
    """The created bots for which it has one, under the serial that it was last told."""
    builder: Builder | None = None
    """None unless its user allows builds."""


class Upload(Call, frozen=True, tag="upload"):
    """Asks where to put a file, or a sync that is too large for a frame."""

    size: Annotated[int, Meta(ge=1, le=MAX_FILE_BYTES)] = LARGEST_MESSAGE


class Uploaded(Call, frozen=True, tag="uploaded"):
    name: Name


class StepCall(Call, frozen=True):
    """For a step that the host is running."""

    task: Name
    attempt: Count


class Fetch(StepCall, frozen=True, tag="fetch"):
    file: Name


class Keep(StepCall, frozen=True, tag="keep"):
    """Makes a file of an upload."""

    upload: Name
    number: Annotated[int, Meta(ge=0, lt=MAX_FILES)]
    name: Detail
    sha256: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]


class ReadHistory(StepCall, frozen=True, tag="read_history"):
    count: Count
    until: Annotated[str, Meta(max_length=100)] = ""
    search: Annotated[str, Meta(max_length=400)] = ""


class OpenFile(StepCall, frozen=True, tag="open_file"):
    """It is answered with a `History`."""

    name: Annotated[str, Meta(max_length=400)]
    start: Count = 0
    search: Annotated[str, Meta(max_length=400)] = ""


class ReadMaterial(StepCall, frozen=True, tag="read_material"):
    digest: Name


FromHost = Sync | Upload | Uploaded | Fetch | Keep | ReadHistory | OpenFile | ReadMaterial

# Over the socket, to the host


class Workspace(Record, frozen=True):
    """Of a created bot."""

    id: BotId
    """Its card's."""
    skills: tuple[Material, ...] = ()
    knowledge: tuple[Material, ...] = ()


class Order(Record, frozen=True):
    """One round of a build. Its directory and its agent's memory go by the work's context."""

    contract: Contract
    round: int
    seconds: int


class Work(Record, frozen=True):
    """One step. It exists outside its host only sealed."""

    bot: str
    context: str
    """A bot's steps with the same one share its agent's memory."""
    worktree: str
    step: str
    """The same for every attempt at one step."""
    system: str
    request: str
    history: str = ""
    """For an agent that is new to the context."""
    news: str = ""
    """The part of the history that an agent which knows the context has not seen."""
    room: str = ""
    approval_s: int = 600
    files: tuple[File, ...] = ()
    wants_preview: bool = False
    has_history: bool = False
    """It may call `ReadHistory`."""
    has_earlier: bool = False
    """That call may bring more than `history` has."""
    workspace: Workspace | None = None
    """None for a bot that the host's own file names."""
    order: Order | None = None
    has_files: bool = False
    """`OpenFile` may bring something."""


class Claimed(Record, frozen=True):
    task: Name
    attempt: int
    sealed: bytes


class Wanted(Record, frozen=True):
    task: str
    attempt: int
    request: int = 0
    approved: bool = False
    """The verdict on `request`, which is 0 while there is none."""
    is_over_limit: bool = False
    """The step has reached a budget or a cap. An agent that is still at work is stopped, and a check goes on."""


class Synced(Record, frozen=True, tag="synced"):
    """A reported step that is not `wanted` is over: its outcome is stored, or it has to be cancelled."""

    id: int
    again_s: float
    wanted: tuple[Wanted, ...] = ()
    claimed: tuple[Claimed, ...] = ()
    serial: str = ""
    """Tells this host of this deployment from every other. Workspaces are kept under it."""
    unwanted: tuple[str, ...] = ()
    """The reported workspaces that it has to remove."""


class UploadForm(Record, frozen=True, tag="upload_form"):
    id: int
    name: str
    url: str
    fields: dict[str, str]


class Download(Record, frozen=True, tag="download"):
    """The reply is too large for a frame, and is here."""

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


class Supplied(Record, frozen=True, tag="supplied"):
    id: int
    contents: Contents


class Refused(Record, frozen=True, tag="refused"):
    id: int
    error: str
    final: bool = False


class NotifyHost(Record, frozen=True, tag="ring"):
    """Something has changed: sync."""


Reply = Synced | UploadForm | Download | Located | Kept | History | Supplied | Refused
ToHost = Reply | NotifyHost
