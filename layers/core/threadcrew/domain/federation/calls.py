"""What a task knows of a call between deployments. `calling.py` has the caller's rules, and `serving.py` the home's."""

from typing import TYPE_CHECKING

from threadcrew.domain.record import Record

if TYPE_CHECKING:
    from threadcrew.domain.task.task import Task

PEER = "peer"
"""Stands for the platform in the address of a task that a peer has called for. Its installation is that peer."""


def installation_of(peer: str) -> str:
    """The key by which a host is bound to a peer's calls."""
    return f"{PEER}:{peer}"


class Call(Record, frozen=True):
    """Of a step whose bot is a peer's. It outlasts the step's attempts."""

    peer: str
    key: str
    """The home runs the bot once for each key, so it stays the same for as long as the call is open."""
    since: float
    is_open: bool = True
    """We have not heard how it ended."""
    heard: int = 0
    """The number of the latest word that it is under way."""
    awaits_approval: bool = False


class ChainPosition(Record, frozen=True):
    """Of a called step in its caller's chain."""

    step: int
    steps: int
    plan: str = ""
    is_proposal: bool = False


class Caller(Record, frozen=True):
    """Of a task that a peer has called for. The ids are the peer's own."""

    peer: str
    key: str
    person: str = ""
    room: str = ""
    place: ChainPosition | None = None
    word_every_s: float = 0
    word_at: float = 0
    """When the caller next has to hear that its call is under way."""
    has_stopped: bool = False


def open_call(task: "Task") -> Call | None:
    return task.call if task.call and task.call.is_open else None


def awaits_peer(task: "Task") -> bool:
    return bool(task.active and task.attempt and task.attempt.peer and not task.attempt.result)
