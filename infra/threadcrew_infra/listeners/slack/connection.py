"""One WebSocket of Socket Mode."""

import asyncio
import logging
from collections.abc import Callable

from aiohttp import WSCloseCode, WSMessage
from slack_sdk.socket_mode.aiohttp import SocketModeClient

from threadcrew_infra.addresses import is_local
from threadcrew_infra.problem import Problem

CONNECT_WITHIN_S = 10
PING_EVERY_S = 5.0

_silent_log = logging.Logger(__name__, logging.CRITICAL)  # the SDK's traces hold the socket's ticket


class Connection(SocketModeClient):
    """A client that never reconnects. The SDK would retry a spent URL or a revoked token for ever."""

    def __init__(self, url: str, on_pong: Callable[[float], None]) -> None:
        """`on_pong` gets the time at which each answered ping was sent."""
        self._on_pong = on_pong
        super().__init__("", _silent_log, ping_interval=PING_EVERY_S, on_error_listeners=[self._broken])
        self.wss_uri, self._has_ended, self._was_too_large = url, asyncio.Event(), False
        self.proxy = None if is_local(url) else self.proxy

    @property
    def last_ping_pong_time(self) -> float | None:
        """The time of the last answered ping. The SDK has no listener for pongs, but sets this at each."""
        return self._pinged_at

    @last_ping_pong_time.setter
    def last_ping_pong_time(self, at: float | None) -> None:
        self._pinged_at = at
        if at:
            self._on_pong(at)

    async def live(self) -> None:
        try:
            await asyncio.wait_for(SocketModeClient.connect(self), CONNECT_WITHIN_S)
            await self._has_ended.wait()
        except TimeoutError:
            raise Problem("Its socket did not open. Check that your network lets WebSockets out.") from None
        finally:
            await SocketModeClient.close(self)
        if self._was_too_large:
            raise Problem("Its socket sent a frame larger than 4 MB.")  # aiohttp's limit, which the SDK leaves

    async def _broken(self, frame: WSMessage) -> None:
        self._was_too_large = getattr(frame.data, "code", None) == WSCloseCode.MESSAGE_TOO_BIG
        self._has_ended.set()

    async def connect_to_new_endpoint(self, force: bool = False) -> None:
        self._has_ended.set()
