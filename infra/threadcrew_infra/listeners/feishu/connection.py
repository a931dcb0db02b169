"""One WebSocket of Feishu's long connection."""

import asyncio
import base64
import json
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

import httpx2
from websockets import ConnectionClosed, InvalidHandshake, InvalidStatus
from websockets.asyncio.client import ClientConnection, connect

from threadcrew.platforms import http
from threadcrew_infra.addresses import is_local
from threadcrew_infra.listeners.feishu.frames import DATA, LARGEST_EVENT, Frame, Pieces
from threadcrew_infra.listeners.pong_checkpoints import Checkpoints
from threadcrew_infra.listeners.together import until_one_ends
from threadcrew_infra.platforms.feishu.setup import ClientConfig, Endpoint
from threadcrew_infra.problem import Problem

PROBE_EVERY_S, PONG_WITHIN_S = 10.0, 20.0
MOST_IN_FLIGHT = 32

_SHORTEST_PING_S = 1
_TOO_MANY_CONNECTIONS = "1000040350"
_TOO_BIG = 1009

Store = Callable[[bytes], Awaitable[bytes | None]]
"""Forwards an event once. It returns what Feishu is to be told, which may be empty, or None if nothing is stored."""

log = logging.getLogger(__name__)
_silent_log = logging.Logger(__name__, logging.CRITICAL)  # the library's traces hold the socket's ticket


class Connection:
    def __init__(self, endpoint: Endpoint, store: Store, checkpoints: Checkpoints) -> None:
        self._url, self._config = endpoint.url, endpoint.config or ClientConfig()
        self._store, self._checkpoints = store, checkpoints
        self._pieces, self._slots = Pieces(), asyncio.Semaphore(MOST_IN_FLIGHT)

    async def live(self) -> None:
        """Return when Feishu closes the socket."""
        async with await self._opened() as socket:
            try:
                await until_one_ends(self._receive(socket), self._ping(socket), self._probe(socket))
            except ConnectionClosed as closed:
                if closed.sent and closed.sent.code == _TOO_BIG:
                    raise Problem("Its socket sent a frame larger than 4 MB.") from None

    async def _opened(self) -> ClientConnection:
        is_near = is_local(self._url)
        if not (is_near or self._url.startswith("wss://")):
            raise Problem("It offered a socket without TLS. Check feishu.api_url.")
        try:
            return await connect(
                self._url,
                proxy=None if is_near else True,
                max_size=LARGEST_EVENT,
                ping_interval=None,
                close_timeout=2,
                logger=_silent_log,
            )
        except (OSError, InvalidHandshake) as error:
            headers = error.response.headers if isinstance(error, InvalidStatus) else {}
            if headers.get("handshake-autherrcode") == _TOO_MANY_CONNECTIONS:
                raise Problem("The app has 50 connections already. Give each stack an app of its own.") from None
            raise Problem("Its socket did not open. Check that your network lets WebSockets out.") from None

    async def _receive(self, socket: ClientConnection) -> None:
        """Events are forwarded concurrently, because Feishu waits only three seconds for each."""
        forwarding = set[asyncio.Task[None]]()
        try:
            while True:
                if taken := self._take(await socket.recv(decode=False)):
                    await self._slots.acquire()
                    forwarding.add(task := asyncio.create_task(self._forward(socket, *taken)))
                    task.add_done_callback(forwarding.discard)
        finally:
            for task in forwarding:
                task.cancel()

    def _take(self, content: bytes) -> tuple[Frame, bytes] | None:
        """Return an event with the frame that completed it."""
        try:
            frame = Frame.decode(content)
            kind = frame.headers.get("type")
            if frame.method == DATA and kind == "event":
                return None if (event := self._pieces.join(frame)) is None else (frame, event)
            if kind == "pong" and frame.payload:
                self._config = http.decoded(frame.payload, ClientConfig)
        except (ValueError, http.ResponseUnreadable):
            log.warning("A frame from Feishu is unreadable or too large, and is not acknowledged.")
            self._checkpoints.note_unstored_event()
        return None

    async def _forward(self, socket: ClientConnection, frame: Frame, event: bytes) -> None:
        began = time.monotonic()
        try:
            reply = await self._store(event)
        finally:
            self._slots.release()
        if reply is None:
            self._checkpoints.note_unstored_event()
        outcome: dict[str, object] = {"code": 500 if reply is None else 200}
        outcome |= {"data": base64.b64encode(reply).decode()} if reply else {}
        took = {"biz_rt": f"{(time.monotonic() - began) * 1000:.0f}"}
        answer = frame._replace(headers=frame.headers | took, payload=json.dumps(outcome).encode())
        with suppress(ConnectionClosed):
            await socket.send(answer.encode())

    async def _ping(self, socket: ClientConnection) -> None:
        """Feishu expects pings of its own kind, at the pace that it sets."""
        service = httpx2.URL(self._url).params.get("service_id", "")
        while True:
            await socket.send(Frame.ping(int(service) if service.isdecimal() else 0).encode())
            await asyncio.sleep(max(self._config.ping_interval, _SHORTEST_PING_S))

    async def _probe(self, socket: ClientConnection) -> None:
        """Feishu's own pings are minutes apart, so those of the WebSocket show whether it is alive."""
        while True:
            at = time.time()
            try:
                async with asyncio.timeout(PONG_WITHIN_S):
                    await (await socket.ping())
            except TimeoutError:
                raise Problem("Its socket has gone silent.") from None
            self._checkpoints.note_pong(at)
            await asyncio.sleep(PROBE_EVERY_S)
