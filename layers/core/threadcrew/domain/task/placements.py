"""What a task knows of a step that can act: on a host, or with tools in Lambda."""

from enum import StrEnum

from threadcrew.domain.messages.message import Address
from threadcrew.domain.messages.readings import Coverage
from threadcrew.domain.record import Record
from threadcrew.domain.task.waits import Awaited

_ALWAYS_ASKED = ("screen", "publish", "fetch")


class Stage(StrEnum):
    SENT = "sent"
    AWAY = "away"
    """The thread has been told that the host is away."""
    QUEUED = "queued"
    """The host knows of it, and is busy."""
    RUNNING = "running"
    MISSING = "missing"
    """The lease has lapsed once. Our own side may have been down, so the host gets one more lease."""


class ApprovalState(StrEnum):
    APPROVED = "approved"
    ALLOWED = "allowed"
    """Approved, with all others of its kind in this task."""
    COVERED = "covered"
    """Approved by an earlier `ALLOWED`."""
    DENIED = "denied"
    EXPIRED = "expired"
    REFUSED = "refused"
    """Denied without asking, since the request needs more than a chat can show."""
    WITHDRAWN = "withdrawn"
    """The agent has stopped waiting."""
    SUPERSEDED = "superseded"
    """The author has replied with a change. The step goes on with those words, and may ask again."""

    @property
    def permits(self) -> bool:
        return self in (ApprovalState.APPROVED, ApprovalState.ALLOWED, ApprovalState.COVERED)


class Progress(StrEnum):
    """How far a call that an approval shows has got."""

    WAITING = "waiting"
    STARTED = "started"
    """Once its attempt has ended, nobody knows what came of it."""
    DONE = "done"
    FAILED = "failed"
    NOT_MADE = "not_made"


class ShownCall(Record, frozen=True):
    """One of the tool calls that an approval shows. It has nothing of the call's output."""

    id: str
    """The call's id in the step's transcript."""
    kind: str
    """The tool, as a bot is granted it."""
    progress: Progress = Progress.WAITING
    attempt: int = 0
    """The attempt that has started the call."""


class Approval(Record, frozen=True):
    number: int
    token: str
    """A random value that the buttons carry. It is valid until there is a verdict."""
    kind: str
    """The kind of action. For calls of several tools, it lists them."""
    command: str
    directory: str
    reason: str
    cut: bool
    """A chat cannot show all of it, and so cannot approve it."""
    room: str
    expires_at: float
    verdict: ApprovalState | None = None
    by: str | None = None
    """The name of who gave the verdict in the chat."""
    may_repeat: bool = False
    """Nobody knows what came of an earlier action of its kind."""
    calls: tuple[ShownCall, ...] = ()
    """The calls that `command` shows, in order. A host's approval has none, nor has one that release 0.1.0 stored."""
    calls_left: int = 0
    """How many more calls of the same reply need an approval, and did not fit into this one."""

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(call.kind for call in self.calls)) or (self.kind,)

    @property
    def sensitive_kinds(self) -> tuple[str, ...]:
        """The kinds that no allowance covers."""
        return tuple(kind for kind in self.kinds if kind in _ALWAYS_ASKED)

    @property
    def always_asks(self) -> bool:
        return self.may_repeat or bool(self.sensitive_kinds)

    @property
    def publishes(self) -> bool:
        return self.kind == "publish"


class Deciders(Record, frozen=True):
    """Who could decide on an approval when it was asked. A verdict is checked against the rights of its own time."""

    token: str
    """The approval's token."""
    names: tuple[str, ...] = ()
    """The names of the bot's approvers, or the author's. The owners can decide too."""
    asked_in: tuple[Address, ...] = ()
    """The direct chats and own rooms that have a copy of its post."""
    present: tuple[str, ...] = ()
    """Who is asked in the task's own room of the web chat, by account."""


class Activity(Record, frozen=True):
    events: int = 0
    actions: int = 0
    characters: int = 0
    doing: str = ""


class Placement(Record, frozen=True):
    host: str
    installation: str
    stage: Stage
    has_approvers: bool = False
    connection: str | None = None
    summoned: bool = False
    """`WakeHost` has been sent for this attempt."""
    process: str | None = None
    """The run of the host's program that claimed it."""
    can_cancel: bool = True
    takes_files: bool = True
    takes_hints: bool = False
    """Whether the runtime that has claimed the attempt has that capability."""
    activity: Activity = Activity()
    shown_at: float = 0
    approval: Approval | None = None
    """The latest approval."""
    denied: bool = False
    """An action of this attempt was not permitted."""
    prompt_bytes: int = 0
    """The size of the work's texts and files, for an estimate of its tokens."""
    coverage: Coverage = Coverage()
    """Of the attempt's calls to the room tools."""
    told_until: str = ""
    """The order of the last message from the step's latest wait that the attempt's request covers."""
    awaited: Awaited | None = None
    """The last wait that the attempt has asked for. It begins only if the attempt's outcome says so."""


class Tooling(Record, frozen=True):
    """The state of a step that has a transcript of tool calls, or has waited on a host. It outlasts its attempts."""

    approval: Approval | None = None
    """The latest approval."""
    denied: bool = False
    acted: bool = False
    """A tool that may write has been called."""
    saves: int = 0
    """Counts the transcript's writes. Each changes the task too, so only the current attempt can make one."""
    waits: tuple[Awaited, ...] = ()
    """What the step's calls have asked to wait for. Only the last can be unfinished."""
