"""How discord.py reaches Discord. By itself it would read a response or a frame of any size."""

import asyncio
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import aiohttp
import discord
from yarl import URL

from threadcrew.domain.settings import Credentials
from threadcrew.platforms.discord import api
from threadcrew.platforms.http import LARGEST_RESPONSE
from threadcrew_infra.problem import Problem

_END_OF_EVENT = b"\x00\x00\xff\xff"


class _Socket(discord.gateway.DiscordClientWebSocketResponse):
    """A socket that decompresses the stream itself, so that a small frame cannot expand past the size limit."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._unpacker = zlib.decompressobj()

    async def receive(self, *arguments: Any, **options: Any) -> Any:
        event = bytearray()
        while (frame := await super().receive(*arguments, **options)).type is aiohttp.WSMsgType.BINARY:
            event += self._unpacker.decompress(frame.data, LARGEST_RESPONSE + 1)
            if len(event) > LARGEST_RESPONSE:
                raise _too_large()
            if frame.data.endswith(_END_OF_EVENT):
                return frame._replace(type=aiohttp.WSMsgType.TEXT, data=event.decode())
        if getattr(frame.data, "code", None) == aiohttp.WSCloseCode.MESSAGE_TOO_BIG:
            raise _too_large()
        return frame


def _too_large() -> Problem:
    """Return an error that discord.py does not catch. After its own it would resume, and get the same event."""
    return Problem(f"Its Gateway sent an event larger than {LARGEST_RESPONSE:,} bytes.")


@asynccontextmanager
async def logged_in(client: discord.Client, credentials: Credentials) -> AsyncIterator[None]:
    async def request(route: discord.http.Route, **_: Any) -> Any:
        return (await asyncio.to_thread(api.call, credentials, route.method, route.path)).json(object)

    async def open_socket(url: str, **_: Any) -> Any:
        packed = URL(url).update_query(compress="zlib-stream")  # the library may have chosen zstd
        return await session.ws_connect(packed, max_msg_size=LARGEST_RESPONSE, autoclose=False)

    vars(client.http).update(request=request, ws_connect=open_socket)
    async with (
        aiohttp.ClientSession(headers={"User-Agent": api.USER_AGENT}, ws_response_class=_Socket) as session,
        client,
    ):
        await client.login(credentials.token)
        yield
