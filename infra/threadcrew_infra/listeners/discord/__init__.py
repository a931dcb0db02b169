"""Listens to Discord's Gateway. It has no acknowledgements or redelivery, so each event is spooled to disk first.

A new session also catches up on what was said since the last checkpoint.
"""

import asyncio
import json
import logging
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import discord
import msgspec
from yarl import URL

from threadcrew.platforms.content import Node, string
from threadcrew.platforms.discord import api
from threadcrew.platforms.discord.inbound import CHECKPOINT, WATCH_QUERY, signature
from threadcrew.platforms.discord.messages import Channel
from threadcrew.platforms.http import Declined
from threadcrew_infra.listeners.catch_up_rules import Backlog, CatchUp
from threadcrew_infra.listeners.discord.checkpoints import Checkpoints
from threadcrew_infra.listeners.discord.connection import logged_in
from threadcrew_infra.listeners.discord.frames import EventFilter, Where
from threadcrew_infra.listeners.discord.missed import MissedMessages
from threadcrew_infra.listeners.ingress import Ingress
from threadcrew_infra.listeners.spool import Spool
from threadcrew_infra.listeners.tokens import Tokens
from threadcrew_infra.listeners.watched_rooms import WatchedRooms
from threadcrew_infra.platforms.discord.setup import DiscordSetup
from threadcrew_infra.problem import Problem

ASK_AGAIN_AFTER_S = 5.0

_PATH = "/discord/events"

log = logging.getLogger(__name__)


async def listen(setup: DiscordSetup, ingress: Ingress, folder: Path, _tokens: Tokens) -> None:
    # The library takes no address as an argument.
    discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = URL(await asyncio.to_thread(setup.gateway_url))
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
    logging.getLogger("discord.client").setLevel(logging.ERROR)  # it warns that interactions go to the stack
    reads_content = await asyncio.to_thread(setup.reads_content)
    with closing(Spool(folder / f"discord-{setup.app.id}.sqlite")) as spool:
        client = _Client(setup, ingress, spool, reads_content=reads_content)
        async with logged_in(client, setup.credentials):
            work = client.connect(), client.forward(), client.catch_up.run()
            running = [asyncio.create_task(each) for each in work]
            try:
                await next(asyncio.as_completed(running))
            except discord.ConnectionClosed as closed:
                raise Problem(f"Its Gateway refused the app, with code {closed.code}. Check the token.") from None
            finally:
                for task in running:
                    task.cancel()


class _Client(discord.Client):
    def __init__(self, setup: DiscordSetup, ingress: Ingress, spool: Spool, *, reads_content: bool) -> None:
        intents = discord.Intents(
            guilds=True, guild_messages=True, guild_reactions=True, dm_messages=True, message_content=reads_content
        )
        super().__init__(intents=intents, enable_debug_events=True, max_messages=None, guild_ready_timeout=0.5)
        self._setup = setup
        self._ingress = ingress
        self._spool = spool
        self._filter = EventFilter(setup.app.user_id, self._our_role, self._is_our_thread)
        self._checkpoints = Checkpoints()
        self._watched = WatchedRooms(lambda: self._pass_on({"t": WATCH_QUERY, "d": {}}))
        self._guild_ids: list[str] = []
        """The guilds that we were in when the last session began."""
        self.catch_up = CatchUp(setup.title, self._backlog_since, self._store_checkpoint)

    async def on_socket_raw_receive(self, frame: str) -> None:
        for kind, data, is_overheard in self._filter.events_in(frame):
            if kind == "INTERACTION_CREATE":
                await self._respond(data)
            elif not is_overheard or self._may_be_watched(data.get("channel_id")):
                self._spool.add(json.dumps({"t": kind, "d": data, "at": time.time(), "is_overheard": is_overheard}))
        if self._checkpoints.is_due(frame, now := time.time()):
            self._spool.add(json.dumps({"t": CHECKPOINT, "d": {}, "at": now}))

    async def forward(self) -> None:
        await self.wait_until_ready()
        while True:
            event = json.loads(await self._spool.oldest())
            if event["t"] == "READY":
                self._guild_ids = [guild["id"] for guild in event["d"]["guilds"]]
                self.catch_up.after_gap(float(await self._pass_on(event) or 0), event["at"])
            elif event["t"] == CHECKPOINT:
                self.catch_up.reach(event["at"])
            elif not event.pop("is_overheard", False) or await self._is_watched(event["d"]["channel_id"]):
                await self._pass_on(event)
            self._spool.drop_oldest()

    def _may_be_watched(self, channel_id: str | None) -> bool:
        known = self.get_channel(int(channel_id or 0))
        room = known.parent_id if isinstance(known, discord.Thread) else channel_id
        return bool(channel_id) and (known is None or self._watched.may_have(str(room)))

    async def _is_watched(self, channel_id: str) -> bool:
        return await self._watched.has(await self._parent(channel_id) or channel_id)

    async def _is_wanted(self, message: Node) -> bool:
        """Whether a missed message is meant for us or for a trigger."""
        is_ours = string(message.get("author"), "id") == self._setup.app.user_id
        return self._filter.passes(message) or (not is_ours and await self._is_watched(string(message, "channel_id")))

    async def _store_checkpoint(self, at: float) -> None:
        await self._pass_on({"t": CHECKPOINT, "d": {}, "at": at})

    async def _pass_on(self, event: dict[str, Any]) -> bytes:
        event |= await self._cached_context(msgspec.convert(event["d"], Where))
        return await self._ingress.insist(_PATH, self._signed, json.dumps(event).encode())

    def _backlog_since(self, since: float) -> Backlog:
        unread = {guild_id: MissedMessages(self._setup.credentials, guild_id, since) for guild_id in self._guild_ids}

        async def pass_on() -> bool:
            for guild_id, missed in list(unread.items()):
                if await self._pass_on_missed(guild_id, missed):
                    del unread[guild_id]
            return not unread

        return pass_on

    async def _pass_on_missed(self, guild_id: str, missed: MissedMessages) -> bool:
        """Forward a guild's missed messages. Return True if all were read, or we have left it."""
        if (guild := self.get_guild(int(guild_id))) is None or guild.unavailable:
            return guild is None
        try:
            async for message in missed.read(self._is_wanted):
                await self._pass_on({"t": "MESSAGE_CREATE", "d": message, "at": time.time()})
        except Exception as error:
            log.warning("Missed messages wait, because Discord did not list them (%s).", type(error).__name__)
            return False
        return True

    def _our_role(self, guild_id: str) -> str | None:
        guild = self.get_guild(int(guild_id))
        return str(guild.self_role.id) if guild and guild.self_role else None

    def _is_our_thread(self, channel_id: str) -> bool:
        known = self.get_channel(int(channel_id))
        return isinstance(known, discord.Thread) and known.me is not None

    async def _cached_context(self, where: Where) -> dict[str, str | None]:
        if not (where.guild_id and where.channel_id):
            return {}
        return {"parent_id": await self._parent(where.channel_id), "our_role": self._our_role(where.guild_id)}

    async def _parent(self, channel_id: str) -> str | None:
        """Return a thread's channel, retrying for ever: an error would close the connection and lose events."""
        if known := self.get_channel(int(channel_id)):
            return str(known.parent_id) if isinstance(known, discord.Thread) else None
        while True:
            try:
                described = await asyncio.to_thread(api.call, self._setup.credentials, "GET", f"/channels/{channel_id}")
                return described.json(Channel).parent
            except Exception as error:
                if isinstance(error, Declined) and error.status in (403, 404):
                    return None
                log.warning("An event waits, because Discord did not describe its channel (%s).", type(error).__name__)
                await asyncio.sleep(ASK_AGAIN_AFTER_S)

    async def _respond(self, interaction: dict[str, Any]) -> None:
        """Handle an interaction of an app with no URL. It skips the spool, since Discord allows three seconds."""
        body = json.dumps(interaction).encode()
        path = f"/interactions/{interaction['id']}/{interaction['token']}/callback"
        if response := await self._ingress.post(_PATH, self._signed(body), body):
            with suppress(Exception):  # Discord itself shows that there was no response
                await asyncio.to_thread(api.call, self._setup.credentials, "POST", path, json=json.loads(response))

    def _signed(self, body: bytes) -> dict[str, str]:
        now = str(int(time.time()))
        return {
            "x-signature-timestamp": now,
            "x-threadcrew-signature": signature(self._setup.credentials.token, now, body),
        }
