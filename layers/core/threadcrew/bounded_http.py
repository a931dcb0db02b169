"""A bound on the responses that an asynchronous httpx client reads."""

from collections.abc import AsyncIterator
from typing import Any

import httpx


class TooLarge(httpx.ReadError):
    pass


def bounded(most: int) -> dict[str, Any]:
    """Arguments for a client. No body is unpacked, or a small one could grow past `most` bytes."""

    async def bound(response: httpx.Response) -> None:
        assert isinstance(response.stream, httpx.AsyncByteStream)
        response.headers.pop("content-encoding", None)
        response.stream = _Body(response.stream, most)

    return {"headers": {"Accept-Encoding": "identity"}, "event_hooks": {"response": [bound]}}


class _Body(httpx.AsyncByteStream):
    def __init__(self, raw: httpx.AsyncByteStream, most: int) -> None:
        self._raw, self._most = raw, most

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._raw:
            if (size := size + len(chunk)) > self._most:
                raise TooLarge(f"the response is larger than {self._most:,} bytes")
            yield chunk

    async def aclose(self) -> None:
        await self._raw.aclose()
