"""Socket Mode. Slack sends an event again if it is not acknowledged, and tells whoever pressed a button.

It gives up after five minutes, so what was said in a longer gap is read from the rooms' history.
"""

import asyncio
import json
import time
from pathlib import Path
from urllib.parse import urlencode

from slack_sdk.socket_mode.async_client import AsyncBaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest
from slack_sdk.socket_mode.response import SocketModeResponse

from threadcrew.platforms.slack.inbound import CHECKPOINT, CHECKPOINT_QUERY, WATCH_QUERY, signature
from threadcrew_infra.listeners.catch_up_rules import Backlog, CatchUp
from threadcrew_infra.listeners.ingress import Ingress
from threadcrew_infra.listeners.pong_checkpoints import Checkpoints
from threadcrew_infra.listeners.slack.connection import Connection
from threadcrew_infra.listeners.slack.missed import MissedMessages
from threadcrew_infra.listeners.together import until_one_ends
from threadcrew_infra.listeners.tokens import Tokens
from threadcrew_infra.listeners.watched_rooms import WatchedRooms
from threadcrew_infra.platforms.slack.setup import SlackSetup

HEALTHY_AFTER_S = 100
"""A socket that has lasted this long is replaced at once. After a shorter one, the supervisor backs off."""

_EVENTS = "/slack/events"


async def listen(setup: SlackSetup, ingress: Ingress, _folder: Path, tokens: Tokens) -> None:
    listener = _Listener(setup, ingress, tokens)
    await until_one_ends(listener.connect(), listener.checkpoints.run(), listener.catch_up.run())


class _Listener:
    def __init__(self, setup: SlackSetup, ingress: Ingress, tokens: Tokens) -> None:
        self._setup, self._ingress, self._tokens = setup, ingress, tokens
        self.catch_up = CatchUp(setup.title, self._backlog_since, self._store_checkpoint)
        self.checkpoints = Checkpoints(self.catch_up, self._stored_checkpoint)

    async def connect(self) -> None:
        """Keep a socket open. Slack replaces it every few hours, which is no gap and does not stop catching up."""
        while True:
            connection = Connection(await asyncio.to_thread(self._setup.socket_url), self.checkpoints.note_pong)
            connection.socket_mode_request_listeners.append(self._on_request)
            began = time.monotonic()
            await connection.live()
            if time.monotonic() < began + HEALTHY_AFTER_S:
                return

    async def _on_request(self, connection: AsyncBaseSocketModeClient, request: SocketModeRequest) -> None:
        path, media_type, body = _as_webhook(request)
        if await self._ingress.post(path, {"content-type": media_type, **self._signed(body)}, body) is not None:
            await connection.send_socket_mode_response(SocketModeResponse(request.envelope_id))
        elif path == _EVENTS:
            self.checkpoints.note_unstored_event()

    def _backlog_since(self, since: float) -> Backlog:
        watched = WatchedRooms(lambda: self._pass_on(json.dumps({"type": WATCH_QUERY}).encode()))
        return MissedMessages(self._setup.app, self._tokens, self._pass_on, watched, since).pass_on

    async def _stored_checkpoint(self) -> float:
        return float(await self._pass_on(json.dumps({"type": CHECKPOINT_QUERY}).encode()) or 0)

    async def _store_checkpoint(self, at: float) -> None:
        await self._pass_on(json.dumps({"type": CHECKPOINT, "event_time": at}).encode())

    async def _pass_on(self, body: bytes) -> bytes:
        return await self._ingress.insist(_EVENTS, self._signed, body)

    def _signed(self, body: bytes) -> dict[str, str]:
        now = str(int(time.time()))
        return {
            "x-slack-request-timestamp": now,
            "x-slack-signature": signature(self._setup.credentials.webhook_secret, now, body),
        }


def _as_webhook(request: SocketModeRequest) -> tuple[str, str, bytes]:
    if request.type == "events_api":
        return _EVENTS, "application/json", json.dumps(request.payload).encode()
    form = request.payload if request.type == "slash_commands" else {"payload": json.dumps(request.payload)}
    return "/slack/actions", "application/x-www-form-urlencoded", urlencode(form).encode()
