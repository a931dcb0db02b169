"""Members and bots get another deployment's file from our own copy, which is kept only if it has the stated SHA-256."""

from itertools import islice
from typing import Literal

import msgspec

from threadcrew.bounded_http import limited
from threadcrew.deployment import Deployment
from threadcrew.domain.denials import Denial
from threadcrew.domain.files.file import File, Unread
from threadcrew.domain.messages.message import Attachment
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.task import attempt_end
from threadcrew.domain.task.effects import CopyFile
from threadcrew.domain.task.task import Task
from threadcrew.domain.webchat.rooms import Entry
from threadcrew.features.federation import file_grants, transport
from threadcrew.features.webchat import membership, uploads
from threadcrew.features.webchat.shared import parties
from threadcrew.files import storage
from threadcrew.log import log

_FOREGROUND_TIMEOUT_S = 15
_BACKGROUND_TIMEOUT_S = 600
"""Shorter than the wait for erasure's last pass, which therefore finds a copy that was being made."""
_FOR_A_STEP_S = 200
"""How long a step waits for one file."""
_MESSAGES_SEARCHED = 5_000

CopyFailure = Literal["no_such_file", "file_damaged", "file_unreachable", "file_untrusted", "file_on_its_way"]

_DENIALS: dict[CopyFailure, tuple[Literal["missing", "conflict", "unavailable"], str]] = {
    "no_such_file": ("missing", "The deployment that had that file no longer gives it out."),
    "file_damaged": ("conflict", "The other deployment sent something else than the file in this message."),
    "file_unreachable": ("unavailable", "The deployment that has that file does not answer. Try again later."),
    "file_untrusted": ("unavailable", "The other deployment's TLS certificate was refused. Tell an owner."),
    "file_on_its_way": ("unavailable", "That file is still being fetched and checked. Try again in a minute."),
}


def address_for(deployment: Deployment, by: Account, room_id: str, entry_id: int, file_id: str) -> str:
    """Where in our bucket a member's browser gets a message's file."""
    room = membership.joined(deployment.store, room_id, by)
    file = _file_of(membership.shown(deployment.store, room, entry_id), file_id)
    if not (file and file.home):
        return uploads.address(deployment, file)
    if deployment.store.files.get(_copy_of(file).id) is None:
        _request_copy(deployment, CopyFile(room.id, entry_id, file.id, by.id, _FOREGROUND_TIMEOUT_S))
    return uploads.address(deployment, _copy_of(file))


def make(deployment: Deployment, call: CopyFile) -> CopyFailure | None:
    """Runs in the platform worker, which can sign the grant. Returns None once the copy is kept."""
    room, entry = deployment.store.rooms.get(call.room), deployment.store.rooms.entry(call.room, call.message)
    file = _file_of(entry, call.file) if entry else None
    if not (room and entry and file and (url := file_grants.first_stop(deployment, call.account, room, entry, file))):
        return "no_such_file"
    copy = _fetch(deployment, url, file, _copy_of(file), call.within_s)
    return None if isinstance(copy, File) else copy


def of_a_guest(deployment: Deployment, task: Task, attachment: Attachment) -> File | Unread | None:
    """Fetches a guest's file for a step. Returns None unless a guest's message in its conversation has that file."""
    rooms, id_ = deployment.store.rooms, File.of(attachment, task.address.conversation).id
    room = rooms.get(task.address.room) if task.address.platform == "web" else None
    if room is None or not parties.is_of_a_peer(attachment):
        return None
    for entry in islice(rooms.back_from(room.id, room.last, 100), _MESSAGES_SEARCHED):
        if (file := _file_of(entry, id_)) and not entry.removed:
            url = file_grants.first_stop(deployment, task.author.id, room, entry, file)
            return for_a_step(deployment, task, url, file)
    return None


def for_a_step(deployment: Deployment, task: Task, url: str | None, file: File) -> File | Unread:
    """Stores the peer's file under its own id. Raises if the peer does not answer and the step has attempts left."""
    ours = file.replace(size=0, sha256="", home="")
    copy = _fetch(deployment, url, file, ours, _FOR_A_STEP_S) if url else "no_such_file"
    may_pass = copy in ("file_unreachable", "file_untrusted")
    if may_pass and not attempt_end.is_last_attempt(task, deployment.settings.limits):
        raise ConnectionError
    return copy if isinstance(copy, File) else Unread(file.name, "uncrossed")


def _fetch(deployment: Deployment, url: str, file: File, copy: File, within_s: float) -> File | CopyFailure:
    if kept := deployment.store.files.get(copy.id):
        return kept
    try:
        chunks = transport.download(deployment.settings.url, url, within_s)
        return storage.keep(deployment, copy, limited(chunks, file.size, storage.Damaged), file.sha256)
    except storage.Damaged:
        log.warning("file damaged", peer=file.home, file=file.id)
        return "file_damaged"
    except FileNotFoundError:
        return "no_such_file"
    except TimeoutError:
        return "file_on_its_way"
    except ConnectionError as error:
        log.warning("file not fetched", peer=file.home, file=file.id, reason=str(error))
        return "file_untrusted" if isinstance(error, transport.CertificateRefused) else "file_unreachable"


def _request_copy(deployment: Deployment, call: CopyFile) -> None:
    failure = msgspec.json.decode(deployment.signals.call_platform_worker(call), type=CopyFailure | None)
    if failure == "file_on_its_way":
        deployment.send([call.replace(within_s=_BACKGROUND_TIMEOUT_S)])
    if failure:
        reason, words = _DENIALS[failure]
        raise Denial(reason, failure, words)


def _file_of(entry: Entry, file_id: str) -> File | None:
    return next((each for each in entry.files if each.id == file_id), None)


def _copy_of(file: File) -> File:
    """The members' copy has no readers among tasks. It is deleted with its message or after `files_days`."""
    return file.derived("copy", file.name, file.media_type)
