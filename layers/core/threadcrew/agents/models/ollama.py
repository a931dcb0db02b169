"""The context sizes of the configured models that Ollama serves."""

from contextlib import suppress

import httpx2

from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.agents.tools.clients.http import MAX_BYTES, bounded
from threadcrew.domain.settings import Model, ModelKey
from threadcrew.ollama import PossibleOllama


class OllamaContexts:
    def __init__(self) -> None:
        self._servers: dict[tuple[str | None, ModelKey], PossibleOllama] = {}

    async def context_tokens(self, model: Model, key: ModelKey) -> int | None:
        """Return the context size, or None if this is not Ollama or it does not say. Errors are ignored here."""
        server = self._servers.setdefault((model.base_url, key), PossibleOllama(model.base_url or ""))
        if model.provider != "openai" or model.is_at_its_provider or server.is_ollama is False:
            return None
        options = bounded(MAX_BYTES, {"Authorization": f"Bearer {key.api_key or 'none'}"})
        with suppress(httpx2.HTTPError, httpx2.InvalidURL, ValueError, ToolFailure, TimeoutError):
            async with httpx2.AsyncClient(timeout=None, **options) as client:
                return await server.context_tokens(client, model.name, model.first_token_s)
        return None
