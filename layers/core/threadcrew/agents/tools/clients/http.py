"""HTTP for tools: no proxy, no redirect followed unasked, and a bound on every body."""

import re
import zlib
from collections.abc import AsyncIterator, Mapping
from typing import Any

import httpx2

from threadcrew.agents.tools.clients.failure import ToolFailure

MAX_BYTES = 3_000_000
_CONNECT_S = 5
_EVENT_ENDS = re.compile(rb"\n\r?\n|\r\r")


def client(headers: Mapping[str, str], over: httpx2.AsyncBaseTransport | None = None) -> httpx2.AsyncClient:
    """Its user limits the total time."""
    return httpx2.AsyncClient(
        transport=over or httpx2.AsyncHTTPTransport(),
        timeout=httpx2.Timeout(None, connect=_CONNECT_S),
        trust_env=False,
        **bounded(MAX_BYTES, {"User-Agent": "Threadcrew", **headers}),
    )


def bounded(most: int, headers: Mapping[str, str] | None = None) -> dict[str, Any]:
    """Arguments for a client. It unpacks a body itself, so that a small one cannot grow past the bound on the way."""

    async def bound(response: httpx2.Response) -> None:
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Body(response.stream, response.headers.pop("content-encoding", "identity").lower(), most)

    return {"headers": {"Accept-Encoding": "gzip", **(headers or {})}, "event_hooks": {"response": [bound]}}


class _Body(httpx2.AsyncByteStream):
    def __init__(self, raw: httpx2.AsyncByteStream, encoding: str, most: int) -> None:
        self._raw, self._encoding, self._most = raw, encoding, most

    async def __aiter__(self) -> AsyncIterator[bytes]:
        unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)  # with either header
        sent = size = event = 0
        async for chunk in self._raw:
            try:
                content = chunk if self._encoding == "identity" else unpacker.decompress(chunk, self._most + 1)
            except zlib.error:
                raise ToolFailure("The response is packed in a way that cannot be read.") from None
            sent, size = sent + len(chunk), size + len(content)
            if max(sent, size) > self._most:
                raise ToolFailure(f"The response is larger than {self._most:,} bytes.")
            event = 0 if _EVENT_ENDS.search(content) else event + len(content)
            if event > MAX_BYTES:  # an SDK's time to gather one can grow with the square of its size
                raise ToolFailure(f"The response, or one event of it, is larger than {MAX_BYTES:,} bytes.")
            yield content

    async def aclose(self) -> None:
        await self._raw.aclose()
