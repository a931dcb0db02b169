"""A browser sends a file straight to the bucket. It becomes one of ours once we have read it through, and hashed it."""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

from threadcrew.deployment import Deployment
from threadcrew.domain.denials import Denial
from threadcrew.domain.files.file import MAX_FILE_BYTES, MB, File
from threadcrew.domain.messages.message import Attachment
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.webchat.rooms import Room
from threadcrew.features.webchat import membership
from threadcrew.files import storage
from threadcrew.platforms.web import inbound
from threadcrew.ports import Transfers
from threadcrew.store import Store

_ADDRESS_LASTS_S = 3600  # in which a download can be resumed


class Form(NamedTuple):
    upload: str
    url: str
    fields: dict[str, str]


class Uploaded(NamedTuple):
    upload: str
    name: str
    media_type: str
    sha256: str
    thread: str
    further: Sequence[str]
    """The uploads that follow `upload`, for a file that was sent in parts."""


def begin(deployment: Deployment, transfers: Transfers, by: Account, room_id: str, size: int) -> Form:
    membership.joined(deployment.store, room_id, by)
    if size > MAX_FILE_BYTES:
        raise _too_large()
    upload = secrets.token_hex(16)
    return Form(upload, *transfers.upload_form(_transfer(by, upload), size))


def finish(deployment: Deployment, transfers: Transfers, by: Account, room_id: str, uploaded: Uploaded) -> File:
    """Keeps an upload, idempotently. The form can be used again, so the content's hash is part of the file's id."""
    room = membership.joined(deployment.store, room_id, by)
    attachment = Attachment(f"{by.id}:{uploaded.upload}:{uploaded.sha256}", uploaded.name, uploaded.media_type)
    file = File.of(attachment, inbound.address(room.id, uploaded.thread).conversation)
    parts = [_transfer(by, each) for each in (uploaded.upload, *uploaded.further)]
    try:
        return storage.keep_upload(deployment, file, transfers, parts, uploaded.sha256)
    except storage.TooLarge:
        raise _too_large() from None
    except KeyError:
        raise Denial("missing", "no_such_upload", "Nothing has been uploaded under that id.") from None
    except storage.Damaged:
        raise Denial("invalid", "file_damaged", "The upload does not have that SHA-256. Send it again.") from None


def complete(store: Store, by: Account, room: Room, thread: str, file_id: str) -> File:
    """Returns a file that this account has uploaded to this conversation."""
    file, conversation = store.files.get(file_id), inbound.address(room.id, thread).conversation
    if file is None or file.readers != (conversation,) or not file.attachment.startswith(f"{by.id}:"):
        raise Denial("invalid", "no_such_file", "A file of this message has not been uploaded here.")
    return file


def address(deployment: Deployment, file: File | None, lasts_s: int = _ADDRESS_LASTS_S) -> str:
    """Returns a file's download URL. The caller has checked that its message may be read."""
    if file is None or deployment.store.files.get(file.id) is None:
        raise Denial("missing", "no_such_file", "That file is no longer kept.")
    return deployment.blobs.address(file.id, file.name, lasts_s)


def _too_large() -> Denial:
    return Denial("too_large", "file_too_large", f"A file can have at most {MAX_FILE_BYTES // MB} MB.")


def _transfer(by: Account, upload: str) -> str:
    """Returns an upload's key. The underscore keeps it apart from hosts' transfers."""
    return f"_{by.id}/{upload}"
