"""One message from a socket, and its reply. What is too large for a frame travels through S3."""

import secrets
from collections.abc import Iterator

import msgspec

from threadcrew.deployment import Deployment
from threadcrew.domain.task.effects import HangUp
from threadcrew.features.hosts import step_calls
from threadcrew.features.hosts.admission import NotAdmitted, connected_host
from threadcrew.features.hosts.sync import sync
from threadcrew.log import log
from threadcrew.ports import Transfers
from threadcrew.wire import messages
from threadcrew.wire.messages import Download, Refused, Sync, Upload, Uploaded, UploadForm


class _Numbered(msgspec.Struct):
    id: messages.Count = 0


def answer(deployment: Deployment, transfers: Transfers, connection: str, frame: str) -> bytes | None:
    """Return the reply to a frame, or None if the socket was closed instead."""
    number, reply = 0, None
    try:
        number = msgspec.json.decode(frame, type=_Numbered).id
        call = msgspec.json.decode(frame, type=messages.FromHost)
        log.info("host called", host=call.host, call=type(call).__name__)
        reply = msgspec.json.encode(_reply(deployment, transfers, connection, call))
        if len(reply) > messages.LARGEST_FRAME:
            url = transfers.share(f"{call.host}/{secrets.token_hex(16)}", reply)
            reply = msgspec.json.encode(Download(number, url))
    except NotAdmitted:
        log.warning("socket not admitted")
        deployment.send([HangUp(connection)])
    except (msgspec.DecodeError, RecursionError) as error:
        reply = msgspec.json.encode(Refused(number, f"The deployment does not understand this: {str(error)[:200]}"))
    except Exception:
        log.exception("host's call failed")
        reply = msgspec.json.encode(Refused(number, "That did not go through. The deployment's log says why."))
    return reply


def _reply(deployment: Deployment, transfers: Transfers, connection: str, call: messages.FromHost) -> messages.Reply:
    if isinstance(call, Sync):
        return sync(deployment, connection, call)
    host = connected_host(deployment, call.host, connection)
    if isinstance(call, Upload):
        name = secrets.token_hex(16)
        return UploadForm(call.id, name, *transfers.upload_form(f"{host.name}/{name}", call.size))
    if not isinstance(call, Uploaded):
        return step_calls.answer(deployment, transfers, host, call)
    body = _whole(transfers.read(transfer := f"{host.name}/{call.name}"))
    transfers.delete(transfer)  # a host uploads anew for each sync, also for one that it repeats
    return sync(deployment, connection, msgspec.json.decode(body, type=Sync).replace(id=call.id))


def _whole(chunks: Iterator[bytes]) -> bytearray:
    body = bytearray()
    for chunk in chunks:
        body += chunk
        if len(body) > messages.LARGEST_MESSAGE:
            raise msgspec.DecodeError("it is too large for a message")
    return body
