"""The files that a call or its result offers: their limits, their form on the wire, and how long they are given out."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from threadcrew.domain.federation import call_messages as wire
from threadcrew.domain.federation.calls import PeerFile, PeerFiles, open_call
from threadcrew.domain.federation.peers import Peer
from threadcrew.domain.files.file import File, safe_name
from threadcrew.domain.settings import Limits
from threadcrew.domain.task.task import Task
from threadcrew.domain.text.redaction import redact

RESULT_LASTS_S = 7 * 24 * 3600
"""How long a result's files are given out, from the call. A result may wait for a hub, or for `continue`."""

F = TypeVar("F", File, PeerFile)


def within_limits(files: Iterable[F]) -> list[F]:
    """Takes each file in turn that still fits."""
    taken: list[F] = []
    for file in files:
        if len(taken) < wire.MOST_FILES and sum(each.size for each in taken) + file.size <= wire.MOST_FILE_BYTES:
            taken.append(file)
    return taken


def offered(files: Iterable[File]) -> tuple[wire.OfferedFile, ...]:
    return tuple(wire.OfferedFile(file.id, plain_name(file.name), file.size, file.sha256) for file in files)


def to_fetch(peer: str, message: wire.Begin | wire.Answered) -> PeerFiles | None:
    files = dict.fromkeys(PeerFile(each.id, plain_name(each.name), each.size, each.sha256) for each in message.files)
    return PeerFiles(peer, message.url, message.key, tuple(files)) if files else None


def plain_name(name: str) -> str:
    """A file's name as both deployments know it."""
    return safe_name(redact(name))


def call_grants(task: Task, peer: Peer, grant: wire.CallGrant, now: float, limits: Limits) -> bool:
    """Whether our task's call still gives the peer this file. A stop or a deleted request closes the call."""
    call = open_call(task)
    is_named = call is not None and (call.peer, call.key) == (peer.name, grant.key) and grant.file in call.files
    return is_named and _is_current(peer, task.dispatched_at, limits.call_s, now)


def result_grants(task: Task, files: Sequence[wire.OfferedFile], peer: Peer, grant: wire.CallGrant, now: float) -> bool:
    """Whether the result of a call that we served still gives the peer this file."""
    is_callers = task.caller is not None and (task.caller.peer, task.caller.key) == (peer.name, grant.key)
    is_named = is_callers and any(each.id == grant.file for each in files)
    return is_named and _is_current(peer, task.created_at, RESULT_LASTS_S, now)


def _is_current(peer: Peer, since: float, lasts_s: float, now: float) -> bool:
    """Whether a grant has not expired, and the peer has neither joined nor been removed since it began."""
    return max(peer.joined_at, peer.removed_at) <= since and now < since + lasts_s
