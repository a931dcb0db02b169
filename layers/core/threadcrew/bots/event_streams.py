"""Watches how a model's stream of server-sent events ends.

The SDKs cannot tell a broken connection from a proper end without a finish reason, nor either from no stream at all.
"""

import re
from collections.abc import AsyncIterator

import httpx2

_ANY_EVENT = re.compile(rb"(?m)^(data|event|):")
_LAST_EVENT = re.compile(
    rb'(?m)^data: ?\[DONE\]|"finish_reason": ?"\w|"type": ?"(message_stop|response\.(completed|incomplete))"'
)
_OVERLAP = 50


class NotAStream(Exception):
    """The server has answered a request for a stream with something else, such as a whole reply or a web page."""


async def watch(response: httpx2.Response) -> None:
    """A client's hook for responses."""
    if response.is_success:
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Watched(response.stream)


class _Watched(httpx2.AsyncByteStream):
    def __init__(self, raw: httpx2.AsyncByteStream) -> None:
        self._raw = raw

    async def __aiter__(self) -> AsyncIterator[bytes]:
        has_begun, has_ended, recent = False, False, b""
        async for chunk in self._raw:
            recent = recent[-_OVERLAP:] + chunk
            has_begun = has_begun or _ANY_EVENT.search(recent) is not None
            has_ended = has_ended or _LAST_EVENT.search(recent) is not None
            yield chunk
        if recent.strip() and not has_begun:
            raise NotAStream("its server did not answer with a stream")
        if not has_ended:
            raise httpx2.RemoteProtocolError("the stream ended early")

    async def aclose(self) -> None:
        await self._raw.aclose()
