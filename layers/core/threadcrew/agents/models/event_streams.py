"""Watches how a model's stream of server-sent events begins and ends.

The SDKs cannot tell a broken connection from a proper end without a finish reason, nor either from no stream at all.
Nor does pydantic-ai report that a model has begun to reason, if the provider does not show that reasoning.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar

import httpx2

_ANY_EVENT = re.compile(rb"(?m)^(data|event|):")
_LAST_EVENT = re.compile(
    rb'(?m)^data: ?\[DONE\]|"finish_reason": ?"\w|"type": ?"(message_stop|response\.(completed|incomplete))"'
)
_OUTPUT_BEGINS = re.compile(rb'"type": ?"(response\.output_item\.added|content_block_start)"')
_OVERLAP = 50

_on_output: ContextVar[Callable[[], None]] = ContextVar("on_output")


class NoFirstToken(Exception):
    def __init__(self, seconds: int) -> None:
        self.seconds = seconds


class NotAStream(Exception):
    """The server has answered a request for a stream with something else, such as a whole reply or a web page."""


@asynccontextmanager
async def first_token_within(seconds: int) -> AsyncIterator[Callable[[], None]]:
    """Cancel the enclosed request unless output begins in time. Yield the function to call when it does."""

    def on_output() -> None:
        if not deadline.expired():
            deadline.reschedule(None)

    outside = _on_output.set(on_output)
    try:
        async with asyncio.timeout(seconds) as deadline:
            yield on_output
    except TimeoutError:
        raise NoFirstToken(seconds) from None
    finally:
        _on_output.reset(outside)


async def watch(response: httpx2.Response) -> None:
    """An httpx response hook, which wraps a successful response's stream in the checks."""
    if response.is_success:
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Watched(response.stream, _on_output.get())


class _Watched(httpx2.AsyncByteStream):
    def __init__(self, raw: httpx2.AsyncByteStream, on_output: Callable[[], None]) -> None:
        self._raw, self._on_output = raw, on_output

    async def __aiter__(self) -> AsyncIterator[bytes]:
        has_begun, has_ended, recent = False, False, b""
        async for chunk in self._raw:
            recent = recent[-_OVERLAP:] + chunk
            has_begun = has_begun or _ANY_EVENT.search(recent) is not None
            has_ended = has_ended or _LAST_EVENT.search(recent) is not None
            if _OUTPUT_BEGINS.search(recent):
                self._on_output()
            yield chunk
        if recent.strip() and not has_begun:
            raise NotAStream("its server did not answer with a stream")
        if not has_ended:
            raise httpx2.RemoteProtocolError("the stream ended early")

    async def aclose(self) -> None:
        await self._raw.aclose()
