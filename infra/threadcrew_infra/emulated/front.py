"""The reverse proxy between the user's ports and ministack.

ministack serves the APIs beside an AWS endpoint with a well-known key. So on the web chat's port only its routes, the
sockets and signed addresses of files get by, and on the other only the addresses of previews.
"""

import asyncio
import re
import socket
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, AsyncExitStack, suppress
from typing import Any

from aiohttp import ClientError, ClientSession, ClientWebSocketResponse, DummyCookieJar, FormData, WSMsgType, web
from aiohttp.client_exceptions import WSServerHandshakeError
from yarl import URL

from threadcrew import loop_thread
from threadcrew.domain.files.file import MAX_FILE_BYTES
from threadcrew.engines.aws import blobs
from threadcrew.engines.aws.transfers import PREFIX
from threadcrew.features.builds.previews.server import TOKEN, UNKNOWN
from threadcrew_infra.emulated.deployer import Deployed
from threadcrew_infra.emulated.emulators import Emulators
from threadcrew_infra.emulated.template import SOCKET_PATH, TRANSFERS_PATH
from threadcrew_infra.local.ports import HOST, PREVIEW_HOST

_LARGEST_BODY = 6_000_000  # what Lambda takes
_LARGEST_FRAME = 32 * 1024  # what API Gateway takes, and ministack does not check
_HOP_BY_HOP = {"host", "connection", "keep-alive", "upgrade", "transfer-encoding", "content-length", "expect"}
_EMULATORS_OWN = ("x-amz", "access-control-", "server", "date")
_TRANSFER = rf"{PREFIX}[\w-]+/[0-9a-f]{{32}}"
_FILE = rf"{blobs.PREFIX}[0-9a-f]{{32}}(?:-copy)?"

_Socket = web.WebSocketResponse | ClientWebSocketResponse


def serving(
    chat: socket.socket, previews: socket.socket, aws: Emulators, deployed: Deployed
) -> AbstractContextManager[None]:
    async def serve() -> None:
        async with AsyncExitStack() as running:
            for listener, front in ((chat, _ChatFront(aws, deployed)), (previews, _PreviewFront(aws, deployed))):
                runner = web.AppRunner(front.application(), shutdown_timeout=1, auto_decompress=False, access_log=None)
                await runner.setup()
                running.push_async_callback(runner.cleanup)
                await web.SockSite(runner, listener).start()
            await asyncio.Event().wait()

    return loop_thread.running(serve(), "front")


class _Front:
    _session: ClientSession

    def __init__(self, aws: Emulators, deployed: Deployed) -> None:
        self._aws, self._deployed = aws, deployed
        self._bucket_url = f"{aws.url}/{deployed.resources['Bucket']}"

    def application(self) -> web.Application:
        application = web.Application(client_max_size=_LARGEST_BODY)
        application.cleanup_ctx.append(self._connections)
        return application

    async def _connections(self, _: web.Application) -> AsyncIterator[None]:
        async with ClientSession(cookie_jar=DummyCookieJar(), auto_decompress=False) as self._session:
            yield

    async def _forward(self, method: str, url: str, **request: Any) -> web.Response:
        try:
            async with self._session.request(method, URL(url, encoded=True), allow_redirects=False, **request) as reply:
                kept = [
                    (name, value.replace(self._bucket_url, TRANSFERS_PATH))
                    for name, value in reply.headers.items()
                    if name.lower() not in _HOP_BY_HOP and not name.lower().startswith(_EMULATORS_OWN)
                ]
                return web.Response(status=reply.status, headers=kept, body=await reply.read())
        except ClientError:
            raise web.HTTPServiceUnavailable from None


class _PreviewFront(_Front):
    def application(self) -> web.Application:
        application = super().application()
        application.router.add_route("*", "/{path:.*}", self._preview)
        return application

    async def _preview(self, request: web.Request) -> web.Response:
        if request.url.host != PREVIEW_HOST:  # under the web chat's host name, a site could set the chat's cookies
            raise _moved(request, PREVIEW_HOST)
        if not re.match(f"/{TOKEN}(/|$)", request.rel_url.raw_path) or ".." in request.path.split("/"):
            return web.Response(status=UNKNOWN.status, headers=UNKNOWN.headers, body=UNKNOWN.body)
        url = self._aws.api_url(self._deployed.resources["PreviewApi"], "$default") + request.rel_url.raw_path_qs
        return await self._forward(request.method, url, headers=_only(request, "If-None-Match"))


class _ChatFront(_Front):
    def application(self) -> web.Application:
        application = super().application()
        for route in self._deployed.routes:
            method, path = route.split()
            application.router.add_route(
                method.replace("ANY", "*"), path.replace("{proxy+}", "{proxy:.+}"), self._route
            )
        application.router.add_get(SOCKET_PATH, self._socket)
        application.router.add_post(TRANSFERS_PATH, self._upload)
        application.router.add_get(f"{TRANSFERS_PATH}/{{key:{_TRANSFER}|{_FILE}}}", self._download)
        return application

    async def _route(self, request: web.Request) -> web.Response:
        if ".." in request.path.split("/"):
            raise web.HTTPNotFound
        if (request.path, request.url.host) == ("/", PREVIEW_HOST) and "X-Forwarded-For" not in request.headers:
            raise _moved(request, HOST)  # nobody may sign in under the previews' host name. A tunnel has its own
        # ministack chooses a service by these headers, among other things.
        headers = {
            name: value
            for name, value in request.headers.items()
            if name.lower() not in _HOP_BY_HOP and not name.lower().startswith("x-amz")
        }
        url = self._deployed.api_url + request.rel_url.raw_path_qs
        response = await self._forward(request.method, url, headers=headers, data=await request.read())
        if request.path.endswith("/uploads") and isinstance(response.body, bytes):
            response.body = response.body.replace(self._bucket_url.encode(), TRANSFERS_PATH.encode())
        return response

    async def _socket(self, request: web.Request) -> web.WebSocketResponse:
        host = web.WebSocketResponse(max_msg_size=_LARGEST_FRAME, compress=False)
        if not host.can_prepare(request):
            raise web.HTTPBadRequest
        headers = {"Authorization": request.headers.get("Authorization", "")}
        ticket = {"ticket": request.query["ticket"]} if "ticket" in request.query else {}
        url = self._aws.api_url(self._deployed.resources["SocketApi"], "v1")
        try:
            gateway = await self._session.ws_connect(url, headers=headers, params=ticket)
        except ClientError as error:
            raise (web.HTTPForbidden if isinstance(error, WSServerHandshakeError) else web.HTTPBadGateway) from None
        async with gateway:
            await host.prepare(request)
            await asyncio.gather(self._relay(host, gateway), self._relay(gateway, host))
        return host

    async def _relay(self, source: _Socket, target: _Socket) -> None:
        """Relays frames, and rewrites the bucket's URLs in them to this port."""
        with suppress(ConnectionError, ClientError):
            async for frame in source:
                if frame.type is not WSMsgType.TEXT:
                    break
                is_for_host = isinstance(target, web.WebSocketResponse)
                await target.send_str(
                    frame.data.replace(self._bucket_url, TRANSFERS_PATH) if is_for_host else frame.data
                )
        await target.close()

    async def _upload(self, request: web.Request) -> web.Response:
        """Forwards a signed upload. ministack would accept an unsigned form, and store it under any key."""
        form = dict(await request.clone(client_max_size=2 * MAX_FILE_BYTES).post())
        file, is_signed = form.pop("file", None), {"policy", "x-amz-signature"} <= form.keys()
        if not (isinstance(file, web.FileField) and is_signed and re.fullmatch(_TRANSFER, str(form.get("key")))):
            raise web.HTTPForbidden
        return await self._forward("POST", self._bucket_url, data=FormData({**form, "file": file.file}))

    async def _download(self, request: web.Request) -> web.Response:
        """Forwards a download with a SigV4 signature, the only kind whose validity and expiry ministack checks."""
        signatures, algorithms = (request.query.getall(f"X-Amz-{name}", []) for name in ("Signature", "Algorithm"))
        if len(signatures) != 1 or not signatures[0] or algorithms != ["AWS4-HMAC-SHA256"]:
            raise web.HTTPForbidden
        url = self._bucket_url + request.rel_url.raw_path_qs.removeprefix(TRANSFERS_PATH)
        response = await self._forward("GET", url, headers=_only(request, "Range", "If-Range"))
        # On AWS the bucket has an origin of its own.
        response.headers.update({"Content-Security-Policy": "sandbox", "X-Content-Type-Options": "nosniff"})
        return response


def _only(request: web.Request, *headers: str) -> dict[str, str]:
    return {name: request.headers[name] for name in headers if name in request.headers}


def _moved(request: web.Request, host: str) -> web.HTTPFound:
    return web.HTTPFound(request.url.with_host(host))
