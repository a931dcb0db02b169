"""One streamed call to a Chat Completions endpoint. Closing its connection cancels it."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import httpx2
import msgspec

from threadcrew.domain.record import Record
from threadcrew.domain.task.result_checks import LARGEST_COMPLETION
from threadcrew.ollama import PossibleOllama
from threadcrew.prompts.truncation import TOO_LONG_WORDS
from threadcrew.wire.messages import LONGEST_RESULT
from threadcrew_host.link import http_client
from threadcrew_host.runtimes.contract import TOO_LONG, AgentFailed
from threadcrew_host.runtimes.retries import Unavailable
from threadcrew_host.steps.step import Step

Json = Mapping[str, object]

_BROKEN_CONNECTION = httpx2.NetworkError, httpx2.TimeoutException, httpx2.RemoteProtocolError, httpx2.ProxyError
_RATE_LIMIT = re.compile(r"429|rate_limit_(?:error|exceeded)")
_TRANSIENT = re.compile(rf"408|5\d\d|server_error|overloaded_error|{_RATE_LIMIT.pattern}")
"""Matches an HTTP status, or a stream error's code or type, that is worth a retry."""


class ToolCall(NamedTuple):
    id: str = ""
    name: str = ""
    arguments: str = ""


class Reply(Record, frozen=True):
    text: str
    calls: tuple[ToolCall, ...]
    tokens: int
    is_cut_off: bool
    """Whether the reply ended at the token limit."""
    reasons_apart: bool
    """Whether the reasoning came in a field of its own, so that `text` does not begin inside it."""


class RequestRejected(AgentFailed):
    """The server rejected something in the request, so a plainer request may succeed."""


class ContextFull(RequestRejected):
    pass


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


class _Part(msgspec.Struct):
    type: str = "text"
    text: str = ""


class _Delta(msgspec.Struct):
    content: str | list[_Part] | None = None
    reasoning_content: object = None
    reasoning: object = None
    tool_calls: list[_CallDelta] | None = None

    @property
    def parts(self) -> list[_Part]:
        return self.content if isinstance(self.content, list) else [_Part(text=self.content or "")]

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts if part.type == "text")

    @property
    def has_reasoning(self) -> bool:
        return bool(self.reasoning_content or self.reasoning) or any(part.type == "thinking" for part in self.parts)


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
    def __init__(
        self, base_url: str, key: str | None, *, is_agent: bool = False, first_token_s: int | None = None
    ) -> None:
        self.is_agent = is_agent
        """Whether this is an OpenClaw gateway, whose failed streams also end in `[DONE]`, and not a model server."""
        self._url = f"{base_url.rstrip('/')}/chat/completions"
        self._first_token_s = first_token_s
        self._ollama = PossibleOllama(base_url)
        self._http = http_client(base_url, timeout=None, most=LARGEST_COMPLETION)
        self._http.headers.update({"Authorization": f"Bearer {key}"} if key else {})

    async def ask(self, step: Step | None, body: Json, headers: dict[str, str]) -> Reply:
        """Stream one completion, and report each piece to `step`."""
        body = {**body, "stream": True, "stream_options": {"include_usage": True}}
        try:
            async with (
                asyncio.timeout(self._first_token_s) as first_token,
                self._http.stream("POST", self._url, json=body, headers=headers) as response,
            ):
                if not response.is_success:
                    await response.aread()
                    raise _refusal(response)
                return await self._read(step, response, first_token)
        except TimeoutError:
            raise Unavailable(f"its server sent nothing for {self._first_token_s} s") from None
        except httpx2.HTTPError as error:
            failure = Unavailable if isinstance(error, _BROKEN_CONNECTION) else AgentFailed
            raise failure(f"its server did not answer: {str(error) or type(error).__name__}") from None
        except (msgspec.DecodeError, RecursionError) as error:
            raise AgentFailed(f"its server's answer is no chat completion: {error}") from None

    async def context_tokens(self, model: str) -> int | None:
        """Return the context size for Ollama, which silently cuts a longer request. Errors are left to the request."""
        with suppress(httpx2.HTTPError, TimeoutError):
            return await self._ollama.context_tokens(self._http, model, self._first_token_s)
        return None

    async def close(self) -> None:
        await self._http.aclose()

    async def _read(self, step: Step | None, response: httpx2.Response, first_token: asyncio.Timeout) -> Reply:
        pieces, length, finish, tokens, reasons_apart = [], 0, None, 0, False
        calls: defaultdict[int, ToolCall] = defaultdict(ToolCall)
        async for event in httpx2.EventSource(response, max_event_size=None):  # the client limits the whole response
            if event.data == "[DONE]":
                finish = finish or (None if self.is_agent else "stop")
                break
            chunk = msgspec.json.decode(event.data or "{}", type=_Chunk)
            if chunk.error:
                raise _failure_in_stream(chunk.error, may_have_acted=self.is_agent)
            choice = (chunk.choices or [_Choice()])[0]
            delta = choice.delta or _Delta()
            pieces.append(delta.text)
            for call in delta.tool_calls or ():
                calls[call.index] = call.added_to(calls[call.index])
                length += len(call.arguments)
            length, finish = length + len(pieces[-1]), choice.finish_reason or finish
            if length > LONGEST_RESULT:
                raise AgentFailed(TOO_LONG)
            tokens = max(chunk.usage.total_tokens if chunk.usage else 0, tokens)
            reasons_apart |= delta.has_reasoning
            if (length or calls or reasons_apart) and not first_token.expired():
                first_token.reschedule(None)
            if step:
                step.note(written=pieces[-1], reasons_apart=reasons_apart)
        if finish not in ("stop", "length") and not (finish == "tool_calls" and calls):
            failure = Unavailable if finish in (None, "error") else AgentFailed
            raise failure(f"its answer was cut off: {finish or 'the stream ended early'}")
        return Reply("".join(pieces), tuple(calls.values()), tokens, finish == "length", reasons_apart)


def _refusal(response: httpx2.Response) -> AgentFailed:
    status = response.status_code
    reason = f"its server answered with status {status}: {response.text[:300]}"
    if status in (400, 413, 422, 500) and re.search(TOO_LONG_WORDS, reason, re.IGNORECASE):
        return ContextFull(reason)
    if _TRANSIENT.fullmatch(str(status)):
        return Unavailable(reason, response.headers.get("retry-after", ""))
    return RequestRejected(reason) if status in (400, 413, 415, 422) else AgentFailed(reason)


def _failure_in_stream(error: object, *, may_have_acted: bool) -> AgentFailed:
    fields = error if isinstance(error, dict) else {"message": error}
    message, kinds = str(fields.get("message")), [str(fields.get(key)) for key in ("code", "type")]
    is_rate_limit = any(map(_RATE_LIMIT.fullmatch, kinds))  # its words may be "too many tokens" too
    if re.search(TOO_LONG_WORDS, message, re.IGNORECASE) and not (is_rate_limit or may_have_acted):
        return ContextFull(message)
    return (Unavailable if any(map(_TRANSIENT.fullmatch, kinds)) else AgentFailed)(message)
