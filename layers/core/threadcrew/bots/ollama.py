"""Asks an Ollama server how large a model's context is.

Ollama drops the first messages of a longer request, and its reply does not say so. The size depends on the server's
settings and memory, so only its list of loaded models has it.
"""

import asyncio
from contextlib import suppress

import httpx2
import msgspec

from threadcrew.domain.settings import Model, ModelKey
from threadcrew.tools.failure import ToolFailure
from threadcrew.tools.http import MAX_BYTES, bounded

_LISTS_WITHIN_S = 5


class _Loaded(msgspec.Struct):
    name: str
    context_length: int | None = None


class _Listing(msgspec.Struct):
    models: list[_Loaded]


class OllamaContexts:
    """Remembers which servers are Ollama, so that any other is asked only once."""

    def __init__(self) -> None:
        self._is_ollama: dict[tuple[str, ModelKey], bool] = {}

    async def context_tokens(self, model: Model, key: ModelKey) -> int | None:
        """None for another server, or if Ollama does not say. The request that follows then reports any fault."""
        url = (model.base_url or "").rstrip("/").removesuffix("/v1")
        if model.provider != "openai" or model.is_at_its_provider or self._is_ollama.get((url, key)) is False:
            return None
        options = bounded(MAX_BYTES, {"Authorization": f"Bearer {key.api_key or 'none'}"})
        with suppress(httpx2.HTTPError, httpx2.InvalidURL, ValueError, ToolFailure, TimeoutError):
            async with httpx2.AsyncClient(base_url=url, timeout=None, **options) as client:
                if (url, key) not in self._is_ollama:
                    self._is_ollama[url, key] = await _loaded(client) is not None
                if self._is_ollama[url, key]:
                    return await _context_tokens(client, model)
        return None


async def _context_tokens(client: httpx2.AsyncClient, model: Model) -> int | None:
    """A chat without messages loads the model as our request would, even if another client has chosen another size."""
    async with asyncio.timeout(model.first_token_s):
        await client.post("/api/chat", json={"model": model.name, "messages": []})
    sizes = {_full_name(each.name): each.context_length for each in await _loaded(client) or ()}
    return sizes.get(_full_name(model.name))


async def _loaded(client: httpx2.AsyncClient) -> list[_Loaded] | None:
    """None if the server is not Ollama. Raises an error if it is only unwell."""
    async with asyncio.timeout(_LISTS_WITHIN_S):
        response = await client.get("/api/ps")
    if response.status_code in (429, 502, 503, 504):
        response.raise_for_status()
    try:
        return msgspec.json.decode(response.content, type=_Listing).models
    except (msgspec.DecodeError, RecursionError):
        return None


def _full_name(name: str) -> str:
    """Ollama ignores case, and lists a model with its tag and without the default registry."""
    name = name.lower().removeprefix("registry.ollama.ai/").removeprefix("library/")
    return name if ":" in name.rpartition("/")[2] else f"{name}:latest"
