"""The ASGI server, in a thread, and which of its three applications gets a request."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from threadcrew.engines.embedded import control, routes, sockets
from threadcrew.engines.embedded.engine import Engine
from threadcrew.engines.embedded.gateway import Function

_STOP_WITHIN_S = 3


class Site(NamedTuple):
    listener: socket.socket
    url: str
    """The URL at which users reach the site."""

    @property
    def port(self) -> int:
        return int(self.listener.getsockname()[1])


@contextmanager
def serving(engine: Engine, static: Path, chat: Site, previews: Site, commands: Site, token: str) -> Iterator[None]:
    """Previews may share the chat's listener, since they have a host name of their own."""
    config = uvicorn.Config(
        _Origins(engine, static, chat, previews, commands, token),
        interface="asgi3",
        http="h11",
        ws="websockets-sansio",
        ws_max_size=sockets.LARGEST_FRAME,
        ws_per_message_deflate=False,
        lifespan="off",
        log_config=None,
        access_log=False,  # a path may contain a token
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,  # longer than a proxy keeps an idle connection
        timeout_graceful_shutdown=_STOP_WITHIN_S - 1,
    )
    server = uvicorn.Server(config)

    def run() -> None:
        server.run(list({chat.listener, previews.listener, commands.listener}))
        if not server.should_exit:
            raise RuntimeError("the server has ended")

    thread = threading.Thread(target=run, name="server", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(_STOP_WITHIN_S)


class _Origins:
    def __init__(self, engine: Engine, static: Path, chat: Site, previews: Site, commands: Site, token: str) -> None:
        self._chat, self._previews = chat, previews
        self._ports = chat.port, previews.port, commands.port
        self._for_chat, self._for_previews = routes.chat(engine, static), routes.previews(engine)
        handle = control.handler(token, engine.send, engine.refresh, engine.try_model)
        self._for_commands = Starlette(routes=[Function("commands", lambda: handle, 16).route("POST /")])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._application_for(scope)(scope, receive, send)

    def _application_for(self, scope: Scope) -> ASGIApp:
        """Chooses by host name. A model wrote a preview's scripts, so they must not share the chat's cookies."""
        port, headers, (chat, previews, commands) = scope["server"][1], Headers(scope=scope), self._ports
        if port == commands:
            return self._for_commands
        name = headers.get("host", "").lower().partition(":")[0]
        is_by_previews_name = name == urlsplit(self._previews.url).hostname
        if port == previews and is_by_previews_name:
            return self._for_previews
        if port != chat:
            return RedirectResponse(self._previews.url + scope["raw_path"].decode("latin-1"), 302)
        if is_by_previews_name and scope["path"] == "/" and "x-forwarded-for" not in headers:  # a tunnel has its own
            return RedirectResponse(f"{self._chat.url}/", 302)
        return self._for_chat
