"""HTTP for tools: no proxy, no redirect followed unasked, and a bound on every body."""

from collections.abc import Mapping
from typing import Any

import httpx2

from threadcrew import bounded_http
from threadcrew.agents.tools.clients.failure import ToolFailure

MAX_BYTES = 3_000_000
_CONNECT_S = 5


def client(headers: Mapping[str, str], over: httpx2.AsyncBaseTransport | None = None) -> httpx2.AsyncClient:
    """The caller must limit the total time of a request."""
    return httpx2.AsyncClient(
        transport=over or httpx2.AsyncHTTPTransport(),
        timeout=httpx2.Timeout(None, connect=_CONNECT_S),
        trust_env=False,
        **bounded(MAX_BYTES, {"User-Agent": "Threadcrew", **headers}),
    )


def bounded(most: int, headers: Mapping[str, str] | None = None) -> dict[str, Any]:
    """Arguments for a client of a tool or a model, whose responses may be compressed."""
    # An SDK's time to gather one event can grow with the square of its size.
    options = bounded_http.bounded(httpx2, most, ToolFailure, largest_event=MAX_BYTES)
    return options | {"headers": {"Accept-Encoding": "gzip", **(headers or {})}}
