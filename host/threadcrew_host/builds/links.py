"""Follows a site's own links from its front page. A link to another origin is never requested."""

import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import httpx2

from threadcrew_host.builds.evidence import Fault
from threadcrew_host.builds.visits import STEP_S, VisitResult

MOST_LINKS = 100
LINKS_S = 300.0
"""The seconds after which no further link is followed."""

_MOST_FAULTS = 10
_MOST_REDIRECTS = 5
_FOR_THOSE_SIGNED_IN = {401, 403}
_GONE = {404, 410}

Open = Callable[[str], Awaitable[VisitResult]]
"""Opens a path of the site in the browser."""


class Followed(NamedTuple):
    links: int
    faults: list[Fault]


async def follow(base: str, open_page: Open) -> Followed:
    async with httpx2.AsyncClient(trust_env=False, timeout=STEP_S) as http:
        return await _Crawl(base, open_page, http).run()


class _Crawl:
    def __init__(self, base: str, open_page: Open, http: httpx2.AsyncClient) -> None:
        self._base, self._open, self._http = base, open_page, http
        self._origin = str(httpx2.URL(base).join("/"))
        self._waiting: deque[tuple[str, str]] = deque()
        """Each link, with the path of the page that has it."""
        self._known, self._opened = {base}, {base}
        self._faults: list[Fault] = []

    async def run(self) -> Followed:
        """Follow the links. Faults of the front page itself are left to other findings."""
        deadline, count = time.monotonic() + LINKS_S, 0
        self._queue(await self._open(""), "")
        while self._waiting and count < MOST_LINKS and len(self._faults) < _MOST_FAULTS and time.monotonic() < deadline:
            await self._follow(*self._waiting.popleft())
            count += 1
        return Followed(count, self._faults)

    def _queue(self, seen: VisitResult, path: str) -> None:
        for link in seen.links:
            if link.startswith(self._origin) and link not in self._known:
                self._known.add(link)
                self._waiting.append((link, path))

    async def _follow(self, link: str, source: str) -> None:
        try:
            response = await self._fetch(link)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            return self._broken(link, source, str(error) or type(error).__name__)
        status, headers = response.status_code, response.headers
        if status in _GONE and link not in (await self._open(source)).links:
            return None  # following an earlier link deleted this one's target, and this link too
        if response.is_error and status not in _FOR_THOSE_SIGNED_IN:
            return self._broken(link, source, f"HTTP {status}")
        is_download = "attachment" in headers.get("content-disposition", "")
        is_page = "html" in headers.get("content-type", "") and not is_download
        return await self._look_at(str(response.url)) if response.is_success and is_page else None

    async def _fetch(self, link: str) -> httpx2.Response:
        """Request a link without reading the body. A redirect is followed only within the origin."""
        request = self._http.build_request("GET", link)
        for _ in range(_MOST_REDIRECTS):
            response = await self._http.send(request, stream=True)
            await response.aclose()
            self._http.cookies.clear()  # the browser will have none either
            if not (response.next_request and str(response.next_request.url).startswith(self._origin)):
                return response
            request = response.next_request
        raise httpx2.TooManyRedirects("too many redirects")

    async def _look_at(self, page: str) -> None:
        if page in self._opened:
            return
        self._opened.add(page)
        seen = await self._open(path := page.removeprefix(self._base))
        self._queue(seen, path)
        if seen.faults:
            self._faults += [Fault("linked_page", f"On the linked page ./{path}:", f"./{path}"), *seen.faults]

    def _broken(self, link: str, source: str, answer: str) -> None:
        is_inside = link.startswith(self._base)
        shown = link.replace(self._base, "./") if is_inside else link.replace(self._origin, "/")
        hint = "" if is_inside else " The site is served under a path prefix: use relative paths."
        words = f"The link from ./{source} to {shown} is broken: {answer}.{hint}"
        self._faults.append(Fault("broken_link", words, shown, f"./{source} → {shown}: {answer}"))
