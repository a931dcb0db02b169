"""Plain HTTP to a platform, for code that cannot afford an SDK's import, or its retries.

Each request has a connection of its own. Lambda drops idle connections while a function is frozen, and a request on
a dropped one fails in a way that does not tell whether the platform has acted.

A platform's or an identity provider's response may have 16 MB. A larger one fails the call, and a post is then in
doubt.
"""

import json
import re
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

import msgspec
import urllib3

from threadcrew.bounded_http import limited
from threadcrew.platforms.contract import RateLimited, Refused
from threadcrew.ports import CHUNK_BYTES

T = TypeVar("T")

BRIEF_S = 1.2
"""The timeout for a call from the ingress, which has 2.5 seconds in all."""
USUAL_S = 8
_USUAL_WAIT_S, _LONGEST_WAIT_S = 1, 3600
LARGEST_RESPONSE = 16_000_000
"""The size limit of a response. It has to fit a page of 1,000 Slack messages."""

_CACHE_LASTS_S = 60

_tls = cache(ssl.create_default_context)  # loading the certificates takes longer than a handshake
_REDIRECTS = urllib3.Retry(total=None, connect=0, read=0, other=0, redirect=3)  # it drops a token between hosts


class Unavailable(Exception):
    """The platform failed, and may have acted."""


class ResponseTooLarge(Unavailable):
    """A response exceeded `LARGEST_RESPONSE`. It is a class of its own because some callers show only the name."""


class ResponseUnreadable(Unavailable):
    pass


class Declined(Refused):
    """A refusal that has one of the platform's own error codes."""

    def __init__(self, reason: str, code: int | str, status: int) -> None:
        super().__init__(reason)
        self.code, self.status = code, status


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    data: bytes

    def json(self, shape: type[T]) -> T:
        return decoded(self.data, shape)

    def field(self, name: str, shape: type[T]) -> T:
        """Decode one field of a JSON object."""
        return decoded(json.dumps(self.json(dict[str, object]).get(name)), shape)


def decoded(content: bytes | str, shape: type[T]) -> T:
    """Decode JSON. Half a surrogate pair, as where a text was cut, becomes "?": msgspec would refuse it."""
    try:
        mended = json.dumps(json.loads(content), ensure_ascii=False).encode(errors="replace")
        return msgspec.json.decode(mended, type=shape)
    except (ValueError, RecursionError):
        raise ResponseUnreadable("it is not the JSON that its sender documents") from None


def request(method: str, url: str, within_s: float = USUAL_S, **details: Any) -> Response:
    timeout = urllib3.Timeout(total=within_s)
    with _open(method, url, timeout=timeout, **details) as response:
        if response.status >= 500:
            raise Unavailable(response.status)
        data = b"".join(limited(response.stream(), LARGEST_RESPONSE, ResponseTooLarge))
    return Response(response.status, response.headers, data)


@contextmanager
def harmless(*codes: int | str) -> Iterator[None]:
    """Suppress a refusal with one of these error codes. Without a code of its own, a refusal's reason is its code."""
    try:
        yield
    except Refused as refusal:
        if (refusal.code if isinstance(refusal, Declined) else str(refusal)) not in codes:
            raise


def cache_period() -> int:
    """The current time bucket. As part of the key of a cached response, it makes that expire."""
    return int(time.time() // _CACHE_LASTS_S)


def is_at(url: str, api_url: str, *domains: str) -> bool:
    """Whether an address is the platform's own: under one of its domains, or at its configured origin."""
    try:
        parts = urllib3.util.parse_url(url)  # the parser that will also make the request
    except ValueError:
        return False
    is_own = parts.scheme == "https" and f".{parts.host}".endswith(tuple(f".{domain}" for domain in domains))
    return is_own or (parts.scheme, parts.netloc) == urlsplit(api_url)[:2]


def download(
    url: str, headers: Mapping[str, str], check: Callable[[Response], object] | None = None
) -> urllib3.BaseHTTPResponse:
    """Begin a download. `check` gets a response with a 4xx status, and may raise a more exact error."""
    timeout = urllib3.Timeout(connect=USUAL_S, read=30)
    response = _open("GET", url, headers=headers, timeout=timeout, retries=_REDIRECTS)
    if response.status == 200:
        return response
    with response:
        if check and 400 <= response.status < 500:
            check(Response(response.status, response.headers, response.read(CHUNK_BYTES)))
    if response.status == 429:
        raise rate_limited(response.headers)
    raise (Unavailable if response.status >= 500 else Refused)(f"status {response.status}")


def chunks(response: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
    """Yield a download's body. urllib3 raises if it ends before its announced length."""
    with response:
        yield from response.stream(CHUNK_BYTES)


def _open(method: str, url: str, **details: Any) -> urllib3.BaseHTTPResponse:
    """Send a request on a pool of its own, so that the connection closes with the response."""
    with urllib3.PoolManager(retries=False, ssl_context=_tls() if url.startswith("https:") else None) as pool:
        return pool.request(method, url, preload_content=False, **details)


def rate_limited(headers: Mapping[str, str]) -> RateLimited:
    """The error for a response that asks us to wait. A `Retry-After` that is no number of seconds counts as missing."""
    given = next((value for name, value in headers.items() if name.lower() == "retry-after"), "")
    is_seconds = re.fullmatch(r"[0-9]+(\.[0-9]+)?", given)
    return RateLimited(min(float(given), _LONGEST_WAIT_S) if is_seconds else _USUAL_WAIT_S)
