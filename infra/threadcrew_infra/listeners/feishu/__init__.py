"""Feishu's long connection. Feishu sends an event again if it is not acknowledged, and tells whoever pressed a button.

It does not promise that while no socket is open, so each new socket reads what was missed from the chats' history.
"""

import asyncio
import logging
from functools import partial
from pathlib import Path

from threadcrew.platforms import content
from threadcrew.platforms.content import Node, node, string
from threadcrew.platforms.feishu.inbound import CHECKPOINT, CHECKPOINT_QUERY, PRESSED, WATCH_QUERY
from threadcrew_infra.listeners.catch_up_rules import Backlog, CatchUp
from threadcrew_infra.listeners.feishu.connection import Connection
from threadcrew_infra.listeners.feishu.direct_chats import DirectChats
from threadcrew_infra.listeners.feishu.missed import MissedMessages
from threadcrew_infra.listeners.feishu.webhooks import as_webhook, signed
from threadcrew_infra.listeners.ingress import Ingress
from threadcrew_infra.listeners.pong_checkpoints import Checkpoints
from threadcrew_infra.listeners.together import until_one_ends
from threadcrew_infra.listeners.tokens import Tokens
from threadcrew_infra.listeners.watched_rooms import WatchedRooms
from threadcrew_infra.platforms.feishu.setup import PATH, FeishuSetup

log = logging.getLogger(__name__)


async def listen(setup: FeishuSetup, ingress: Ingress, folder: Path, _tokens: Tokens) -> None:
    """Return when the socket closes. The supervisor then opens another."""
    listener = _Listener(setup, ingress, DirectChats(folder / f"feishu-{setup.app.id}"))
    catch_up = CatchUp(setup.title, listener.backlog_since, listener.store_checkpoint)
    checkpoints = Checkpoints(catch_up, listener.stored_checkpoint)
    connection = Connection(await asyncio.to_thread(setup.endpoint), listener.store, checkpoints)
    await until_one_ends(connection.live(), checkpoints.run(), catch_up.run())


class _Listener:
    def __init__(self, setup: FeishuSetup, ingress: Ingress, direct_chats: DirectChats) -> None:
        self._setup, self._ingress, self._direct_chats = setup, ingress, direct_chats
        self._signed = partial(signed, setup.credentials)

    async def store(self, payload: bytes) -> bytes | None:
        """Forward a live event. Only a press gets the ingress's reply."""
        try:
            event = content.decode(payload, Node)
            body = as_webhook(self._setup.credentials, event)
        except (ValueError, RecursionError):
            log.error("An event is lost, because it is not the JSON that Feishu documents.")
            return b""
        if string(message := node(event.get("event")).get("message"), "chat_type") == "p2p":
            self._direct_chats.add(string(message, "chat_id"))
        reply = await self._ingress.post(PATH, self._signed(body), body)
        return reply if reply is None or string(event.get("header"), "event_type") == PRESSED else b""

    def backlog_since(self, since: float) -> Backlog:
        watched = WatchedRooms(partial(self._tell, WATCH_QUERY))
        return MissedMessages(self._setup, self._direct_chats, self._pass_on, watched, since).pass_on

    async def stored_checkpoint(self) -> float:
        return float(await self._tell(CHECKPOINT_QUERY))

    async def store_checkpoint(self, at: float) -> None:
        await self._tell(CHECKPOINT, create_time=f"{at * 1000:.0f}")

    async def _tell(self, kind: str, **header: str) -> bytes:
        return await self._pass_on({"header": {"event_type": kind, **header}})

    async def _pass_on(self, event: Node) -> bytes:
        return await self._ingress.insist(PATH, self._signed, as_webhook(self._setup.credentials, event))
