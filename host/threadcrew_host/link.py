"""The host's connection to its deployment. The host dials out, and opens no port."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from itertools import count
from typing import IO, TypeVar

import httpx2
import msgspec
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from threadcrew.bounded_http import bounded
from threadcrew.domain.files.file import MAX_FILE_BYTES
from threadcrew.wire import messages, proofs
from threadcrew.wire.messages import Download, Failure, NotifyHost, Refused, Sync, Synced, Upload, Uploaded, UploadForm
from threadcrew_host.home import Identity
from threadcrew_infra.addresses import is_local
from threadcrew_infra.problem import Problem

T = TypeVar("T")

_REPLY_WITHIN_S = 35  # API Gateway gives up after 29
_LARGEST_FRAME = 2**20
_UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError)

log = logging.getLogger(__name__)


class Unreachable(Exception):
    """A call failed, and may succeed if it is retried."""


class Declined(Exception):
    """A call failed for good, and is not retried."""


def http_client(
    url: str, timeout: float | None = _REPLY_WITHIN_S, most: int = messages.LARGEST_MESSAGE
) -> httpx2.AsyncClient:
    return httpx2.AsyncClient(timeout=timeout, trust_env=not is_local(url), **bounded(httpx2, most))


async def pair(identity: Identity, code: str) -> str:
    """Send the pairing code and the public keys, and return the host's name."""
    async with http_client(identity.url) as http:
        return (await _post(http, identity.url + messages.PAIR_PATH, identity.keys.pairing(code), messages.Paired)).host


@asynccontextmanager
async def dial(identity: Identity, request_sync: Callable[[], None]) -> AsyncIterator["Link"]:
    """Open the socket. `request_sync` is called on each `NotifyHost`, and when the socket closes."""
    proof = proofs.prove(identity.keys, identity.host, time.time())
    request = messages.TicketRequest(identity.host, proof, messages.PROTOCOL)
    try:
        async with http_client(identity.url, most=MAX_FILE_BYTES) as http:
            ticket = await _post(http, identity.url + messages.TICKET_PATH, request, messages.Ticket)
            url = httpx2.URL(identity.url).join(ticket.socket_url)
            async with connect(
                str(url.copy_with(scheme=url.scheme.replace("http", "ws"))),
                additional_headers={"Authorization": f"Bearer {ticket.ticket}"},
                compression=None,
                max_size=_LARGEST_FRAME,
                proxy=None if is_local(identity.url) else True,
                open_timeout=_REPLY_WITHIN_S,
                close_timeout=2,
            ) as socket:
                link = Link(identity, http, socket)
                reading = asyncio.create_task(link.read(request_sync))
                try:
                    yield link
                finally:
                    reading.cancel()
    except (OSError, WebSocketException, httpx2.HTTPError, *_UNREADABLE) as error:
        # An HTTP error's own words would put a signed address in the log.
        is_safe = str(error) and not isinstance(error, httpx2.HTTPStatusError)
        raise Unreachable(str(error) if is_safe else type(error).__name__) from None


class Link:
    def __init__(self, identity: Identity, http: httpx2.AsyncClient, socket: ClientConnection) -> None:
        self._identity = identity
        self._http = http
        self._socket = socket
        self._ids = count(1)
        self._one_at_a_time = asyncio.Lock()
        self._replies: asyncio.Queue[messages.Reply | None] = asyncio.Queue()
        self._ending = "the socket was closed"

    async def read(self, request_sync: Callable[[], None]) -> None:
        try:
            async for frame in self._socket:
                with suppress(*_UNREADABLE):  # a frame from API Gateway itself, or from a later version
                    message = msgspec.json.decode(frame, type=messages.ToHost)
                    request_sync() if isinstance(message, NotifyHost) else self._replies.put_nowait(message)
        except WebSocketException as error:
            self._ending = f"the socket was closed: {error}"
        self._replies.put_nowait(None)
        request_sync()

    async def sync(self, sync: Sync) -> Synced:
        call: messages.FromHost = sync
        if len(body := msgspec.json.encode(sync)) > messages.LARGEST_FRAME:
            try:
                call = Uploaded(0, sync.host, await self.upload(body, len(body)))
            except httpx2.HTTPError as error:  # the other steps go on, and the next sync tries again
                log.warning("A large result could not be uploaded (%s). Trying again", type(error).__name__)
                call = sync.replace(steps=tuple(step.replace(outcome=None) for step in sync.steps))
                call = call.replace(calls=tuple(each.replace(answer=None) for each in sync.calls))
        return await self.ask(call, Synced)

    async def ask(self, call: messages.FromHost, kind: type[T]) -> T:
        reply: object = await self._call(call.replace(host=self._identity.host))
        if isinstance(reply, Download):
            response = await self._http.get(self._address(reply.url))
            reply = msgspec.json.decode(response.raise_for_status().content, type=messages.Reply)
        if isinstance(reply, Refused):
            raise (Declined if reply.final else Unreachable)(reply.error)
        if not isinstance(reply, kind):
            raise Unreachable("the reply was of the wrong kind")
        return reply

    async def upload(self, content: bytes | IO[bytes], size: int) -> str:
        """Upload content to the deployment's bucket, and return the upload's name."""
        form = await self.ask(Upload(0, "", size), UploadForm)
        response = await self._http.post(self._address(form.url), data=form.fields, files={"file": content})
        response.raise_for_status()
        return form.name

    async def download(self, url: str) -> AsyncIterator[bytes]:
        async with self._http.stream("GET", self._address(url)) as response:
            async for chunk in response.raise_for_status().aiter_bytes():
                yield chunk

    async def _call(self, call: messages.FromHost) -> messages.Reply:
        call = call.replace(id=next(self._ids))
        async with self._one_at_a_time, asyncio.timeout(_REPLY_WITHIN_S):
            await self._socket.send(msgspec.json.encode(call), text=True)
            while reply := await self._replies.get():
                if reply.id == call.id:
                    return reply
            self._replies.put_nowait(None)  # for the next caller
        raise Unreachable(self._ending)

    def _address(self, url: str) -> httpx2.URL:
        return httpx2.URL(self._identity.url).join(url)


async def _post(http: httpx2.AsyncClient, url: str, body: object, kind: type[T]) -> T:
    try:
        response = await http.post(url, content=msgspec.json.encode(body), headers={"Content-Type": "application/json"})
    except httpx2.HTTPError as error:
        raise Unreachable(str(error) or type(error).__name__) from None
    try:
        if response.is_success:
            return msgspec.json.decode(response.content, type=kind)
        failure = msgspec.json.decode(response.content, type=Failure)
    except _UNREADABLE:
        raise Unreachable(f"what answered, with status {response.status_code}, was not Threadcrew") from None
    raise (Problem if failure.final else Unreachable)(failure.error)
