"""Asks an Ollama server how large a model's context is.

Ollama drops the first messages of a longer request, and its reply does not say so. The size depends on the server's
settings and memory, so only its list of loaded models has it.
"""

import asyncio
from typing import Any, Protocol

import msgspec

_LISTS_WITHIN_S = 5


class Client(Protocol):
    """An asynchronous client of httpx or httpx2."""

    async def get(self, url: str) -> Any: ...

    async def post(self, url: str, *, json: Any) -> Any: ...


class _Loaded(msgspec.Struct):
    name: str
    context_length: int | None = None


class _Listing(msgspec.Struct):
    models: list[_Loaded]


class PossibleOllama:
    """An OpenAI-compatible server that may be Ollama. That is checked only once."""

    def __init__(self, base_url: str) -> None:
        self._url = base_url.rstrip("/").removesuffix("/v1")
        self.is_ollama: bool | None = None

    async def context_tokens(self, client: Client, model: str, load_within_s: float | None) -> int | None:
        """The model's context size, or None if unknown. Raises the client's errors, and `TimeoutError`."""
        if self.is_ollama is None:
            self.is_ollama = await self._loaded(client) is not None
        if not self.is_ollama:
            return None
        # A chat without messages loads the model as our request would, even if another client has chosen another size.
        async with asyncio.timeout(load_within_s):
            await client.post(f"{self._url}/api/chat", json={"model": model, "messages": []})
        sizes = {_full_name(each.name): each.context_length for each in await self._loaded(client) or ()}
        return sizes.get(_full_name(model))

    async def _loaded(self, client: Client) -> list[_Loaded] | None:
        """The loaded models, or None if the server is not Ollama. Raises if it is temporarily unavailable."""
        async with asyncio.timeout(_LISTS_WITHIN_S):
            response = await client.get(f"{self._url}/api/ps")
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
