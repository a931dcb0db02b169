"""The routes of the template, each to the entry point that its Lambda function would call."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.routing import BaseRoute, WebSocketRoute
from starlette.websockets import WebSocket

from threadcrew.accounts import oidc
from threadcrew.app.installation_worker import handler as installation_worker
from threadcrew.domain.federation import peer_messages
from threadcrew.engines.embedded import files, sockets, transfer_routes
from threadcrew.engines.embedded.engine import Engine
from threadcrew.engines.embedded.gateway import Function, Handler
from threadcrew.features.builds.previews.server import Previews
from threadcrew.features.federation import inbox
from threadcrew.intake import webhooks
from threadcrew.platforms import PLATFORMS
from threadcrew.web_page import WebPage
from threadcrew.wire.messages import PAIR_PATH, TICKET_PATH

_AT_ONCE = 32
_WEBHOOKS_AT_ONCE = 96
"""For each route, so that a platform whose look-ups hang holds up no other. The rest wait, and are not refused."""


def chat(engine: Engine, static: Path) -> Starlette:
    """`static` has the web chat's page."""
    return _application(list(_chat_routes(engine, static)))


def previews(engine: Engine) -> Starlette:
    """One request at a time, since its open sites are shared."""
    function = Function("preview", lambda: Previews(engine.deployments["preview"]).handle, 1)
    return _application([function.route("ANY /{proxy+}")])


def _application(routes: list[BaseRoute]) -> Starlette:
    application = Starlette(routes=routes)
    application.router.redirect_slashes = False
    return application


def _chat_routes(engine: Engine, static: Path) -> Iterator[BaseRoute]:
    of = engine.deployments
    for key in (webhooks.HEALTH_ROUTE, *webhooks.PLATFORM_BY_ROUTE):
        yield Function("ingress", lambda: partial(webhooks.handle_request, of["ingress"]), _WEBHOOKS_AT_ONCE).route(key)
    hosts = Function("hosts", partial(_hosts, engine), _AT_ONCE)
    returns = [oidc.START_PATH, oidc.CALLBACK_PATH, *filter(None, (each.oauth_path for each in PLATFORMS.values()))]
    for function, keys in (
        (Function("api", partial(_api, engine), _AT_ONCE), ["ANY /api/v1/{proxy+}", "GET /files/{token}"]),
        (
            Function("web", lambda: WebPage(static, sockets.PATH, files.PATH).handle, _AT_ONCE),
            ["GET /", "GET /assets/{name}"],
        ),
        (
            Function(
                "installation_worker", lambda: partial(installation_worker.handle, of["installation_worker"]), _AT_ONCE
            ),
            [f"GET {path}" for path in returns],
        ),
        (
            Function("peers", lambda: partial(inbox.handle_request, of["peers"]), _AT_ONCE),
            [f"POST {peer_messages.PATH}"],
        ),
        (hosts, [f"POST {PAIR_PATH}", f"POST {TICKET_PATH}"]),
    ):
        yield from map(function.route, keys)

    async def serve(socket: WebSocket) -> None:
        await engine.sockets.serve(socket, hosts)

    yield WebSocketRoute(sockets.PATH, serve)
    yield transfer_routes.route(engine.storage.folders)


def _api(engine: Engine) -> Handler:
    from threadcrew.api import app, call

    return partial(app.handle, call.Services(engine.deployments["api"], engine.storage.transfers, sockets.PATH))


def _hosts(engine: Engine) -> Handler:
    from threadcrew.features.hosts.routes import Routes

    routes = Routes(engine.deployments["hosts"], engine.storage.transfers, engine.sockets.send, sockets.PATH)
    return partial(routes.handle, context=None)
