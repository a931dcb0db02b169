"""Web search, through the configured provider."""

import asyncio
import html
import re
from typing import NamedTuple

import httpx2
import msgspec

from threadcrew.agents.tools.clients import http
from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.domain.settings import Search

RESULTS = 8
_WITHIN_S = 20
_LONGEST_SNIPPET = 800
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")


class Hit(NamedTuple):
    url: str
    title: str
    snippet: str


class _Entry(msgspec.Struct):
    url: str = ""
    title: str | None = None
    description: str | None = None
    content: str | None = None


class _Found(msgspec.Struct):
    results: list[_Entry] = []
    web: "_Found | None" = None
    """Brave nests its results here."""


async def search(provider: Search, key: str | None, query: str) -> list[Hit]:
    try:
        async with asyncio.timeout(_WITHIN_S), http.client({"Accept": "application/json"}) as client:
            response = await _ask(client, provider, key, query)
        if not response.is_success:
            raise ToolFailure(f"The search provider answered with status {response.status_code}.")
        found = msgspec.json.decode(response.content, type=_Found)
    except (httpx2.HTTPError, TimeoutError, msgspec.DecodeError, RecursionError) as error:
        raise ToolFailure(f"The search provider gave no usable answer ({type(error).__name__}).") from None
    entries = [entry for entry in (found.web or found).results if entry.url.startswith(("http://", "https://"))]
    return [
        Hit(entry.url, _plain(entry.title), _plain(entry.description or entry.content)) for entry in entries[:RESULTS]
    ]


async def _ask(client: httpx2.AsyncClient, provider: Search, key: str | None, query: str) -> httpx2.Response:
    url, bearer = httpx2.URL(provider.url), {"Authorization": f"Bearer {key}"} if key else {}
    match provider.provider:
        case "brave":
            asked = url.copy_merge_params({"q": query, "count": RESULTS})
            return await client.get(asked, headers={"X-Subscription-Token": key or ""})
        case "tavily":
            return await client.post(url, json={"query": query, "max_results": RESULTS}, headers=bearer)
        case "searxng":
            return await client.get(url.copy_merge_params({"q": query, "format": "json"}), headers=bearer)


def _plain(snippet: str | None) -> str:
    return " ".join(html.unescape(_TAG.sub("", (snippet or "")[:_LONGEST_SNIPPET])).split())
