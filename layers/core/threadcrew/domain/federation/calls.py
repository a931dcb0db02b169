"""A task's record of a call between deployments. The rules are in `outgoing_calls.py` and `served_calls.py`."""

from typing import TYPE_CHECKING

from threadcrew.domain.record import Record

if TYPE_CHECKING:
    from threadcrew.domain.task.task import Task

PEER = "peer"
"""The platform in the address of a task that a peer called for. The peer is its installation."""


def installation_of(peer: str) -> str:
    """The key by which a host is bound to a peer's calls."""
    return f"{PEER}:{peer}"


class PeerFile(Record, frozen=True):
    """A file that a peer says it has."""

    id: str
    """The peer's own id for it."""
    name: str
    size: int
    sha256: str


class PeerFiles(Record, frozen=True):
    """The files of a call or of its result, which are still to be fetched from the peer."""

    peer: str
    url: str
    key: str
    files: tuple[PeerFile, ...]


class Clearance(Record, frozen=True):
    """Which of a task's files may go to which peer. Each entry is "peer/file id"."""

    allowed: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    asked: tuple[str, ...] = ()
    """The files that the open question is about."""


class PeerCall(Record, frozen=True):
    """A step's call to a peer's bot. It outlasts the step's attempts."""

    peer: str
    key: str
    """The idempotency key: the bot's home runs it once for each. It stays the same while the call is open."""
    since: float
    is_open: bool = True
    """True until the peer reports an ending."""
    heard: int = 0
    """The number of the latest `Started` message."""
    awaits_approval: bool = False
    files: tuple[str, ...] = ()
    """The ids of the files that the peer may fetch while the call is open."""


class ChainPosition(Record, frozen=True):
    """Where a called step stands in its caller's chain."""

    step: int
    steps: int
    plan: str = ""
    is_proposal: bool = False


class Caller(Record, frozen=True):
    """The peer that called for a task. The ids are the peer's own."""

    peer: str
    key: str
    person: str = ""
    room: str = ""
    place: ChainPosition | None = None
    word_every_s: float = 0
    word_at: float = 0
    """When the next `Started` message is due."""
    has_stopped: bool = False
    files: PeerFiles | None = None
    our_url: str = ""
    """Where the caller fetches the result's files. Empty if it cannot."""


def open_call(task: "Task") -> PeerCall | None:
    return task.call if task.call and task.call.is_open else None


def awaits_peer(task: "Task") -> bool:
    return bool(task.active and task.attempt and task.attempt.peer and not task.attempt.result)
