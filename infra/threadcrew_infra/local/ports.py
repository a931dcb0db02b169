"""The ports that a stack on this machine opens for its users, and the addresses at which they reach them.

A browser shares cookies among all ports of a host, so the web chat and the previews go by different names. On loopback
they have the only two that every system resolves.
"""

import errno
import random
import re
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import NamedTuple

import httpx2

from threadcrew_infra.addresses import is_local
from threadcrew_infra.problem import Problem
from threadcrew_infra.state import StateDirectory

HOST, PREVIEW_HOST = "127.0.0.1", "localhost"
USUAL_PORT = 8720

_PREVIEW_PORTS = range(20_000, 30_000)  # below the ephemeral range, so that the port stays free between runs


class Where(NamedTuple):
    """The options of `threadcrew up` that say where to listen."""

    port: int | None = None
    host: str = HOST
    public_url: str | None = None
    preview_url: str | None = None


class Sites(NamedTuple):
    """The two sites, each with its listening socket and the URL at which users reach it."""

    chat: tuple[socket.socket, str]
    previews: tuple[socket.socket, str]

    @property
    def urls(self) -> tuple[str, str]:
        return self.chat[1], self.previews[1]

    @property
    def own_url(self) -> str:
        """The web chat's direct URL from this machine. It bypasses any proxy, and avoids the previews' host name."""
        loopback = PREVIEW_HOST if httpx2.URL(self.previews[1]).host == HOST else HOST
        host = self.chat[0].getsockname()[0]
        names = {"0.0.0.0": loopback, HOST: loopback, "::": "[::1]"}
        return url_of(self.chat[0], names.get(host) or (f"[{host}]" if ":" in host else host))


@contextmanager
def opened(where: Where, state: StateDirectory) -> Iterator[Sites]:
    """Opens the ports of the web chat and the previews. Behind a proxy, one port serves both."""
    urls = _public_urls(where)
    with _for_chat(where) as chat, nullcontext(chat) if urls else for_previews(state) as previews:
        url, preview_url = urls or (url_of(chat, HOST), url_of(previews, PREVIEW_HOST))
        yield Sites((chat, url), (previews, preview_url))


def _public_urls(where: Where) -> tuple[str, str] | None:
    if where.public_url is None:
        if where.preview_url or where.host not in (HOST, PREVIEW_HOST):
            raise Problem("Give --public-url too: the https address at which your proxy serves this stack.")
        return None
    url = _origin("--public-url", where.public_url)
    beside = {HOST: PREVIEW_HOST, PREVIEW_HOST: HOST}.get(url.host) or f"previews.{url.host}"
    if not where.preview_url and re.fullmatch(r"previews\.([\d.]+|.*:.*)", beside):
        raise Problem("Give --preview-url too. Previews need a host name of their own, and an IP address has none.")
    previews = _origin("--preview-url", where.preview_url or f"{url.scheme}://{beside}:{url.port or ''}")
    if previews.host == url.host:
        raise Problem("--preview-url needs a host name of its own, since a preview runs scripts that a model wrote.")
    return str(url), str(previews)


def _origin(option: str, given: str) -> httpx2.URL:
    with suppress(httpx2.InvalidURL):
        url = httpx2.URL(given)
        is_bare = url.host and url.raw_path == b"/" and not (url.userinfo or url.fragment)
        if is_bare and (url.scheme == "https" or is_local(given)):
            return httpx2.URL(scheme=url.scheme, netloc=url.netloc)
    raise Problem(f"{option} takes https:// and a host name, with no path. Sign-ins must not travel without TLS.")


def _for_chat(where: Where) -> socket.socket:
    """Opens the web chat's port. If the default is taken, any free port will do, unless a proxy depends on it."""
    port = USUAL_PORT if where.port is None else where.port
    try:
        return listen(where.host, port)
    except OSError as error:
        if where.port is None and not where.public_url:
            return listen(HOST, 0)
        if isinstance(error, socket.gaierror) or error.errno == errno.EADDRNOTAVAIL:
            raise Problem(f"{where.host} is not an address of this machine. Choose another --host.") from None
        raise Problem(f"Port {port} cannot be used ({error.strerror}). Choose another --port.") from None


def for_previews(state: StateDirectory) -> socket.socket:
    """Opens the previews' port. It is remembered between runs, because links to previews have been posted."""
    usual = state.preview_port.read_text(errors="replace").strip() if state.preview_port.exists() else ""
    if usual.isdecimal():
        with suppress(OSError, OverflowError):
            return listen(HOST, int(usual))
    for port in random.sample(_PREVIEW_PORTS, 100):
        try:
            listener = listen(HOST, port)
        except OSError:
            continue
        state.preview_port.write_text(f"{port}\n")
        if usual:
            advice = f"Put {port} in an earlier address, or write {usual} in {state.preview_port} and start again."
            print(f"warning: port {usual} cannot be used, so previews have moved. {advice}", file=sys.stderr)
        return listener
    raise Problem(f"No port was found for previews. Write a free one in {state.preview_port}.")


def url_of(listener: socket.socket, host: str) -> str:
    return f"http://{host}:{listener.getsockname()[1]}"


def listen(host: str, port: int) -> socket.socket:
    listener = socket.create_server(
        (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
    )
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a response's body waits 40 ms behind its head
    return listener
