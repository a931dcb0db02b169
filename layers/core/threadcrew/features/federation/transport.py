"""HTTP requests to another deployment: a peer message, or a download.

Only the first 8 KB of the response to a peer message are read.
"""

import asyncio
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from http import HTTPStatus
from http.client import HTTPException
from urllib.parse import urljoin, urlsplit

import msgspec
from urllib3 import BaseHTTPResponse
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError

from threadcrew.agents.tools.clients.addresses import public
from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.domain.federation.peer_messages import PATH, Objection
from threadcrew.features.federation import addresses
from threadcrew.ports import CHUNK_BYTES

HttpPost = Callable[[str, bytes], tuple[int, bytes]]
"""Posts to an address, and returns the status and the body. Raises `OSError` if no response comes."""

CONNECT_WITHIN_S, REPLY_WITHIN_S = 5, 20
_LONGEST_REPLY = 8192
_MOST_HOPS = 4
"""A download passes a room's home, the author's deployment and its bucket. One hop is spare."""

_tls = cache(ssl.create_default_context)


class CertificateRefused(ConnectionError):
    """A server has answered, with a TLS certificate that does not prove its name."""


def over_http(our_url: str, url: str, body: bytes) -> tuple[int, bytes]:
    """Posts on a new connection, to an address that has just been checked. No redirect is followed."""
    try:
        with _request(url, our_url, lambda: REPLY_WITHIN_S, body) as response:
            return response.status, response.read(_LONGEST_REPLY)
    except ToolFailure:
        raise OSError("its name stands for no public address") from None
    except (OSError, HTTPError, HTTPException, ValueError) as error:
        raise OSError(_described(error)) from None


def download(our_url: str, url: str, within_s: float) -> Iterator[bytes]:
    """Checks each redirect like a peer's own address. Only a stop on loopback may lead to another one there.

    Raises `FileNotFoundError` at a 404, `TimeoutError` once the time is up, and for all else `ConnectionError`.
    """
    until, came_from = time.monotonic() + within_s, our_url
    try:
        for _ in range(_MOST_HOPS):
            if not addresses.is_fit(_origin(url), came_from):
                raise ValueError(addresses.RULE)
            with _request(url, came_from, lambda: until - time.monotonic()) as response:
                if (status := response.status) == HTTPStatus.OK:
                    yield from response.stream(CHUNK_BYTES, decode_content=False)
                    if time.monotonic() >= until:  # a body without a length just ends when it is cut off
                        raise TimeoutError
                    return
                if not (location := response.get_redirect_location()):
                    break
                came_from, url = _origin(url), urljoin(url, location)
    except ssl.SSLCertVerificationError as error:
        raise CertificateRefused(_described(error)) from None
    except (ToolFailure, OSError, HTTPError, HTTPException, ValueError) as error:
        raise (TimeoutError if time.monotonic() >= until else ConnectionError)(_described(error)) from None
    raise (FileNotFoundError if status == HTTPStatus.NOT_FOUND else ConnectionError)(f"status {status}")


def hand_over(post: HttpPost, url: str, signed: str) -> Objection | None:
    """Posts a message, and returns None once it is stored. A malformed refusal is taken for a gateway's error."""
    try:
        status, reply = post(url + PATH, signed.encode())
    except OSError as error:
        return Objection("unreachable", f"No response: {error}.")
    if status == HTTPStatus.ACCEPTED:
        return None
    try:
        return msgspec.json.decode(reply, type=Objection)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        return Objection("unreachable", f"The response has status {status}.")


def _described(error: Exception) -> str:
    """An error's own message may quote an address, which for a download holds a grant."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its TLS certificate was refused ({error.verify_message.rstrip('.'):.300})"
    return type(error).__name__


@contextmanager
def _request(
    url: str, came_from: str, time_left_s: Callable[[], float], body: bytes | None = None
) -> Iterator[BaseHTTPResponse]:
    """A GET, or with a `body` a POST. `time_left_s` is asked once the connection is open."""
    parts = urlsplit(url)
    target = parts._replace(scheme="", netloc="", fragment="").geturl()
    method, headers = ("GET", {}) if body is None else ("POST", {"Content-Type": "application/jose"})
    with closing(_connection(_origin(url), came_from)) as connection:
        connection.connect()
        connection.timeout = REPLY_WITHIN_S
        with _cut_off(connection.sock, time_left_s()):
            connection.request(
                method, target, body, {"Host": parts.netloc} | headers, preload_content=False, decode_content=False
            )
            with connection.getresponse() as response:
                yield response


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def _connection(url: str, our_url: str) -> HTTPConnection:
    """Connects to a public address. A peer names its own, and must not be able to aim us at a private one."""
    parts = urlsplit(url)
    is_local = addresses.are_local(url, our_url)
    if is_local and parts.scheme == "http":
        return HTTPConnection("127.0.0.1", parts.port, timeout=CONNECT_WITHIN_S)
    address = "127.0.0.1" if is_local else asyncio.run(public(parts.hostname or ""))[0]
    return HTTPSConnection(
        address, parts.port or 443, timeout=CONNECT_WITHIN_S, server_hostname=parts.hostname, ssl_context=_tls()
    )


@contextmanager
def _cut_off(line: socket.socket, after_s: float) -> Iterator[None]:
    """Enforces a deadline. A socket's timeout restarts with each byte, so a slow peer could hold the worker."""

    def cut() -> None:
        with suppress(OSError):
            socket.socket.shutdown(line, socket.SHUT_RDWR)  # under TLS, whose state another thread is using

    timer = threading.Timer(after_s, cut)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
