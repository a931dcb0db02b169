"""Reads one workspace through the Web API, within Slack's rate limits."""

import asyncio
from collections.abc import AsyncIterator

from threadcrew.domain.record import Record
from threadcrew.domain.settings import Credentials
from threadcrew.platforms import http
from threadcrew.platforms.content import Node, nodes, string
from threadcrew.platforms.contract import RateLimited
from threadcrew.platforms.slack import api

PAUSE_S = 1.5
"""The pause before each page. Slack allows 50 calls a minute, and the bots need some to read their threads."""
PAGE = 999

_MOST_PAGES = 1000


class TooManyPages(Exception):
    pass


class _Page(Record, frozen=True):
    channels: object = None
    messages: object = None
    response_metadata: object = None


async def identity(credentials: Credentials) -> api.Identity:
    return (await _call(credentials, "auth.test")).json(api.Identity)


async def pages(credentials: Credentials, method: str, **asked: str) -> AsyncIterator[list[Node]]:
    """Yield each page's channels or messages."""
    for _ in range(_MOST_PAGES):
        await asyncio.sleep(PAUSE_S)
        page = (await _call(credentials, method, limit=str(PAGE), **asked)).json(_Page)
        yield nodes(page.channels or page.messages)
        if not (cursor := string(page.response_metadata, "next_cursor")):
            return
        asked["cursor"] = cursor
    raise TooManyPages


async def _call(credentials: Credentials, method: str, **asked: str) -> http.Response:
    while True:
        try:
            return await asyncio.to_thread(api.call, credentials, method, http.USUAL_S, **asked)
        except RateLimited as limited:
            await asyncio.sleep(limited.retry_after_s)
