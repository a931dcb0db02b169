"""The WebSockets of hosts and browsers. They give the hosts function the events that API Gateway would."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect

PATH = "/hosts/v1/socket"
LARGEST_FRAME = 32 * 1024

_LASTS_S = 2 * 3600
"""A socket's lifetime, as at API Gateway. Connection records rely on it, and clients reconnect."""
_MOST_UNSENT, _MOST_UNANSWERED = 1_000, 8

Handle = Callable[[dict[str, Any]], Awaitable[dict[str, Any]]]


class OpenSockets:
    def __init__(self) -> None:
        self._senders: dict[str, Callable[[bytes | None], object]] = {}
        """For each connection, a thread-safe function that sends a frame. Passing None closes the socket."""

    def send(self, connection: str, frame: bytes | None) -> None:
        if sender := self._senders.get(connection):
            with suppress(RuntimeError):  # the server has stopped
                sender(frame)

    def send_to_all(self, connections: Iterable[str], frame: bytes) -> None:
        for connection in connections:
            self.send(connection, frame)

    def close(self, connection: str) -> None:
        self.send(connection, None)

    async def serve(self, socket: WebSocket, handle: Handle) -> None:
        connection, unsent, loop = secrets.token_urlsafe(12), asyncio.Queue[bytes | None](), asyncio.get_running_loop()

        async def tell(kind: str, **fields: object) -> dict[str, Any]:
            context = {"eventType": kind, "connectionId": connection, "apiId": "", "domainName": "", "stage": ""}
            return await handle({"requestContext": context, **fields})

        self._senders[connection] = lambda frame: loop.call_soon_threadsafe(unsent.put_nowait, frame)
        try:
            reply = await tell("CONNECT", headers=dict(socket.headers), queryStringParameters=dict(socket.query_params))
            if reply["statusCode"] != 200:
                return await socket.close()
            try:
                await _relay(socket, unsent, lambda frame: tell("MESSAGE", body=frame))
            finally:
                await tell("DISCONNECT")
        finally:
            del self._senders[connection]


async def _relay(socket: WebSocket, unsent: asyncio.Queue[bytes | None], handle: Callable[[str], Any]) -> None:
    """Relays frames until either side closes. They are handled concurrently, so a slow call delays no heartbeat."""
    turns, handling = asyncio.Semaphore(_MOST_UNANSWERED), set[asyncio.Task[Any]]()

    async def receive() -> None:
        while (frame := (await socket.receive()).get("text")) is not None:
            await turns.acquire()
            handling.add(task := asyncio.create_task(handle(frame)))
            task.add_done_callback(handling.discard)
            task.add_done_callback(lambda _: turns.release())

    async def send() -> None:
        while (frame := await unsent.get()) is not None and unsent.qsize() < _MOST_UNSENT:
            await socket.send_text(frame.decode())

    with suppress(WebSocketDisconnect, RuntimeError):  # the other side has gone
        await socket.accept()
        directions = [asyncio.create_task(receive()), asyncio.create_task(send())]
        await asyncio.wait(directions, timeout=_LASTS_S, return_when=asyncio.FIRST_COMPLETED)
        for direction in directions:
            direction.cancel()
        await asyncio.gather(*directions, return_exceptions=True)
        await socket.close()
