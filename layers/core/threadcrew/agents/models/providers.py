"""A connection to each kind of model provider. Each is imported when first used, and none retries by itself."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import httpx2
from pydantic_ai.models import Model as Connection

from threadcrew.agents.models import event_streams
from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.agents.tools.clients.http import bounded
from threadcrew.connection_pools import recycle_connections
from threadcrew.domain.settings import Model, ModelKey
from threadcrew.domain.task.result_checks import LARGEST_COMPLETION

_CONNECT_S = 10
_STALLED_S = 300
_WHOLE_RESPONSE_S = 900  # the worker gives up first
_NO_IDLE_CONNECTIONS = httpx2.Limits(max_keepalive_connections=0)
"""Lambda drops them while a function is frozen, and beside a model's time a new one costs little."""
_WITHOUT_REASONING = ("gpt-3", "gpt-4", "chatgpt-", "ft:gpt-3", "ft:gpt-4")


def connect(model: Model, key: ModelKey) -> Connection:
    return {"openai": _openai, "anthropic": _anthropic, "bedrock": _bedrock}[model.provider](model, key)


def uses_responses(model: Model) -> bool:
    """OpenAI's current models take tools only through its Responses API. Most other servers have only the older one."""
    return model.provider == "openai" and (model.api == "responses" if model.api else model.is_at_its_provider)


def _silence_s(model: Model) -> int:
    """How long a connection may say nothing before it counts as broken."""
    is_heard_from = model.streaming and not uses_responses(model)  # OpenAI's models reason in silence
    return max(model.first_token_s + 1, _STALLED_S) if is_heard_from else _WHOLE_RESPONSE_S


def _client_settings(model: Model, key: ModelKey, http_client: Callable[..., object]) -> dict[str, Any]:
    options = bounded(LARGEST_COMPLETION)
    options["event_hooks"]["response"] += [event_streams.watch] if model.streaming else []
    return {
        "base_url": model.base_url,
        "api_key": key.api_key or "none",
        "max_retries": 0,
        "timeout": httpx2.Timeout(_silence_s(model), connect=_CONNECT_S),
        "http_client": http_client(**options, limits=_NO_IDLE_CONNECTIONS),
    }


def _openai(model: Model, key: ModelKey) -> Connection:
    from openai import AsyncOpenAI, DefaultAsyncHttpxClient
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(openai_client=AsyncOpenAI(**_client_settings(model, key, DefaultAsyncHttpxClient)))
    # Reasoning tags are left to our own rules. The library would also cut them out of code and of sentences.
    profile = OpenAIModelProfile(thinking_tags=("\0<", "\0>"))
    if model.reasoning_effort and not model.name.startswith(_WITHOUT_REASONING):
        profile["supports_thinking"] = True  # the library would drop the effort for a name that it does not know
    if not uses_responses(model):
        profile["openai_chat_function_tools_require_reasoning_off"] = False  # a proxy may bridge the two APIs
        return OpenAIChatModel(model.name, provider=provider, profile=profile)
    if not model.name.startswith(_WITHOUT_REASONING) and "-chat" not in model.name:
        profile["openai_supports_encrypted_reasoning_content"] = True  # also for a model newer than the library
    return OpenAIResponsesModel(model.name, provider=provider, profile=profile)


def _anthropic(model: Model, key: ModelKey) -> Connection:
    from anthropic import AsyncAnthropic, DefaultAsyncHttpxClient
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(**_client_settings(model, key, DefaultAsyncHttpxClient))
    return AnthropicModel(model.name, provider=AnthropicProvider(anthropic_client=client))


def _bedrock(model: Model, _key: ModelKey) -> Connection:
    import boto3
    from botocore.config import Config
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    session = boto3.Session(region_name=model.region)
    config = Config(read_timeout=_silence_s(model), connect_timeout=_CONNECT_S, retries={"total_max_attempts": 1})
    client = session.client("bedrock-runtime", endpoint_url=model.base_url, config=config)
    recycle_connections(client)
    client.meta.events.register("before-send", partial(_send_bounded, client._endpoint.http_session))
    return BedrockConverseModel(model.name, provider=BedrockProvider(bedrock_client=client))


def _send_bounded(session: Any, request: Any, **_: object) -> Any:
    """botocore would read a body of any size."""
    request.stream_output = True
    response = session.send(request)
    chunks = response.raw.stream()

    def bounded_chunks() -> Iterator[bytes]:
        size = 0
        for chunk in chunks:
            if (size := size + len(chunk)) > LARGEST_COMPLETION:
                response.raw.close()
                raise ToolFailure(f"The response is larger than {LARGEST_COMPLETION:,} bytes.")
            yield chunk

    response.raw.stream = bounded_chunks
    return response
