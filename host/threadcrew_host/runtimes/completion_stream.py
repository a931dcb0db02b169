"""One streamed call to a Chat Completions endpoint. Closing its connection cancels it."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import httpx
import httpx_sse
import msgspec

from threadcrew.domain.acceptance import LARGEST_COMPLETION
from threadcrew.wire.messages import LONGEST_RESULT
from threadcrew_host.link import http_client
from threadcrew_host.runtimes.contract import TOO_LONG, AgentFailed
from threadcrew_host.step import Step

Json = Mapping[str, object]


class ToolCall(NamedTuple):
    id: str = ""
    name: str = ""
    arguments: str = ""


class Reply(NamedTuple):
    text: str
    calls: tuple[ToolCall, ...]
    tokens: int


class Objected(AgentFailed):
    """To something in the request."""


class _Function(msgspec.Struct):
    name: str | None = None
    arguments: str | None = None


class _CallDelta(msgspec.Struct):
    index: int = 0
    id: str | None = None
    function: _Function | None = None

    @property
    def arguments(self) -> str:
        return (self.function and self.function.arguments) or ""

    def added_to(self, call: ToolCall) -> ToolCall:
        name = self.function and self.function.name
        return ToolCall(self.id or call.id, name or call.name, call.arguments + self.arguments)


class _Delta(msgspec.Struct):
    content: str | None = None
    tool_calls: list[_CallDelta] | None = None


class _Choice(msgspec.Struct):
    delta: _Delta | None = None
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    total_tokens: int = 0


class _Chunk(msgspec.Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: object = None


class Endpoint:
    def __init__(self, base_url: str, key: str | None) -> None:
        self._url = f"{base_url.rstrip('/')}/chat/completions"
        # A local model may be silent for minutes.
        self._http = http_client(base_url, timeout=None, most=LARGEST_COMPLETION)
        self._http.headers.update({"Authorization": f"Bearer {key}"} if key else {})

    async def ask(self, step: Step, body: Json, headers: dict[str, str]) -> Reply:
        body = {**body, "stream": True, "stream_options": {"include_usage": True}}
        try:
            async with self._http.stream("POST", self._url, json=body, headers=headers) as response:
                if not response.is_success:
                    await response.aread()
                    failure = Objected if response.status_code in (400, 413, 415, 422) else AgentFailed
                    raise failure(f"its server answered with status {response.status_code}: {response.text[:300]}")
                return await _read(step, response)
        except httpx.HTTPError as error:
            raise AgentFailed(f"its server did not answer: {error or type(error).__name__}") from None
        except (msgspec.DecodeError, RecursionError) as error:
            raise AgentFailed(f"its server's answer is no chat completion: {error}") from None

    async def close(self) -> None:
        await self._http.aclose()


async def _read(step: Step, response: httpx.Response) -> Reply:
    """A stream that failed may still end in `[DONE]`, so only a finish reason says that it is whole."""
    pieces, length, finish, tokens = [], 0, None, 0
    calls: defaultdict[int, ToolCall] = defaultdict(ToolCall)
    async for event in httpx_sse.EventSource(response).aiter_sse():
        if event.data == "[DONE]":
            break
        chunk = msgspec.json.decode(event.data or "{}", type=_Chunk)
        if chunk.error:
            raise AgentFailed(str(chunk.error.get("message") if isinstance(chunk.error, dict) else chunk.error))
        choice = (chunk.choices or [_Choice()])[0]
        delta = choice.delta or _Delta()
        pieces.append(delta.content or "")
        for call in delta.tool_calls or ():
            calls[call.index] = call.added_to(calls[call.index])
            length += len(call.arguments)
        length, finish = length + len(pieces[-1]), choice.finish_reason or finish
        if length > LONGEST_RESULT:
            raise AgentFailed(TOO_LONG)
        tokens = max(chunk.usage.total_tokens if chunk.usage else 0, tokens)
        step.note(written=pieces[-1])
    if finish != "stop" and not (finish == "tool_calls" and calls):
        raise AgentFailed(f"its answer was cut off: {finish or 'the stream ended early'}")
    return Reply("".join(pieces), tuple(calls.values()), tokens)
