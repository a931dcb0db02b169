"""Gives an ASGI request to a function in API Gateway's form, in a thread, and turns the reply into a response."""

import asyncio
import base64
from collections.abc import Callable
from functools import cached_property
from typing import Any

from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from threadcrew.log import log

Event = dict[str, Any]
Handler = Callable[[Event], Event | None]

LARGEST_BODY = 6_000_000
"""Lambda's limit on a request. Each function has a lower limit of its own."""

_BEGIN_TOGETHER, _TURN_S = 16, 0.2
_EVERY_METHOD = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
_UNAVAILABLE = {"statusCode": 503, "headers": {"content-type": "text/plain"}, "body": "That did not go through."}


class Function:
    """A function behind the gateway. Its code is imported at the first request, to keep start-up short."""

    def __init__(self, name: str, load: Callable[[], Handler], at_once: int) -> None:
        self._name, self._load, self._limiter = name, load, CapacityLimiter(at_once)
        self._turns = asyncio.Semaphore(_BEGIN_TOGETHER)

    async def __call__(self, event: Event) -> Event:
        """Starts only a few requests at a time, to keep each fast. A slow request gives its slot to the next."""
        async with self._turns:
            running = asyncio.ensure_future(to_thread.run_sync(self._handle, event, limiter=self._limiter))
            await asyncio.wait([running], timeout=_TURN_S)
        return await running

    def route(self, key: str) -> Route:
        """Makes a route from an API Gateway route key, such as `GET /files/{token}`."""

        async def respond(request: Request) -> Response:
            return _response(await self(_event(key, request, await request.body())))

        method, path = key.split()
        route = Route(path.replace("{proxy+}", "{proxy:path}"), respond, name=key, max_body_size=LARGEST_BODY)
        route.methods = set(_EVERY_METHOD if method == "ANY" else [method])  # Starlette would let HEAD act like GET
        return route

    @cached_property
    def _handler(self) -> Handler:
        return self._load()

    def _handle(self, event: Event) -> Event:
        try:
            return self._handler(event) or _UNAVAILABLE
        except Exception:
            log.exception("work failed", function=self._name)
            return _UNAVAILABLE


def _event(key: str, request: Request, body: bytes) -> Event:
    path, headers, query = request.scope["raw_path"].decode("latin-1"), request.headers, request.query_params
    try:
        content: Event = {"body": body.decode()}
    except UnicodeDecodeError:
        content = {"body": base64.b64encode(body).decode(), "isBase64Encoded": True}
    return content | {
        "version": "2.0",
        "routeKey": key,
        "rawPath": path,
        "rawQueryString": request.scope["query_string"].decode("latin-1"),
        "queryStringParameters": {name: ",".join(query.getlist(name)) for name in query},
        "headers": {name: ",".join(headers.getlist(name)) for name in headers if name != "cookie"},
        "cookies": [cookie.strip() for line in headers.getlist("cookie") for cookie in line.split(";")],
        "requestContext": {"stage": "$default", "http": {"method": request.method, "path": path}},
    }


def _response(reply: Event) -> Response:
    body = reply.get("body") or ""
    response = Response(
        base64.b64decode(body) if reply.get("isBase64Encoded") else body, reply["statusCode"], reply["headers"]
    )
    for cookie in reply.get("cookies") or ():
        response.headers.append("set-cookie", cookie)
    return response
