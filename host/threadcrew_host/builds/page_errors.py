"""What goes wrong behind a page: errors in its console, exceptions, and requests that fail."""

import time
from urllib.parse import urlsplit

from playwright.async_api import BrowserContext, ConsoleMessage, Page, Request, Response, WebError

from threadcrew.domain.builds.contracts import CauseKind
from threadcrew_host.builds.evidence import Fault

_MOST = 15
_LONGEST = 2_000
_REFUSALS = {400, 401, 403, 409, 422}
_NETWORK = ("http", "https", "ws", "wss")
_ABOUT_A_REQUEST = "Failed to load resource"


class PageErrors:
    def __init__(self, context: BrowserContext, base: str) -> None:
        self.allows_refusals = False
        """Whether statuses such as 401 are allowed, since a check may test a refusal, as of a wrong password."""
        self._base, self._host = base, urlsplit(base).netloc
        self._found: dict[str, Fault] = {}
        self._excused = {f"http://{self._host}/favicon.ico"}
        self._pending: set[Request] = set()
        self._last_activity_at = time.monotonic()
        context.on("console", self._logged)
        context.on("weberror", self._raised)
        context.on("request", self._requested)
        context.on("response", self._answered)
        context.on("requestfinished", self._ended)
        context.on("requestfailed", self._failed)
        context.on("page", self._opened)

    @property
    def all(self) -> list[Fault]:
        return list(self._found.values())

    def quiet_for(self, since: float) -> float:
        return 0 if self._pending else time.monotonic() - max(since, self._last_activity_at)

    def _opened(self, page: Page) -> None:
        page.on("websocket", lambda socket: self._leaving(socket.url))

    def _logged(self, message: ConsoleMessage) -> None:
        if message.type != "error":
            return
        url, line = message.location.get("url", ""), message.location.get("lineNumber", 0) + 1
        if message.args or not message.text.startswith(_ABOUT_A_REQUEST):
            logged = message.text + f" ({url}:{line})" * bool(url)
            self._add("console_error", f"Console error: {logged}", output=logged)
        elif url not in self._excused:  # Playwright has no other event for an icon
            self._add("failed_request", f"Failed request: {url}: {message.text}", url, message.text)

    def _raised(self, raised: WebError) -> None:
        stack = raised.error.stack or raised.error.message
        self._add("exception", f"Uncaught exception: {stack}", output=stack)

    def _requested(self, request: Request) -> None:
        self._leaving(request.url)
        self._pending.add(request)

    def _leaving(self, url: str) -> None:
        scheme, _, rest = url.partition("://")
        if scheme in _NETWORK and rest.partition("/")[0] != self._host:
            words = f"Blocked request: {url}. A page may load nothing from elsewhere: ship a copy with it."
            self._add("blocked_request", words, url)

    def _answered(self, response: Response) -> None:
        self._ended(response.request)  # a stream never finishes, nor does a body that the page leaves unread
        url, status = response.url, response.status
        if self.allows_refusals and status in _REFUSALS:
            self._excused.add(url)
        elif status >= 400:
            hint = "" if url.startswith(self._base) else " The site is served under a path prefix: use relative paths."
            words = f"Failed request: {response.request.method} {url} was answered with {status}.{hint}"
            self._add("failed_request", words, url, f"HTTP {status}")

    def _failed(self, request: Request) -> None:
        self._ended(request)
        if request.failure != "net::ERR_ABORTED":  # the page cancelled the request, or was left
            words = f"Failed request: {request.method} {request.url}: {request.failure}"
            self._add("failed_request", words, request.url, request.failure or "")

    def _ended(self, request: Request) -> None:
        self._pending.discard(request)
        self._last_activity_at = time.monotonic()

    def _add(self, kind: CauseKind, words: str, url: str = "", output: str = "") -> None:
        """Keeps the first fault about each address, or with each wording if the fault has no address."""
        if len(self._found) < _MOST:
            fault = Fault(kind, *map(self._shown, (words, url, output)))
            self._found.setdefault(url or fault.words, fault)

    def _shown(self, text: str) -> str:
        """Rewrite the site's own addresses as its source names them, and cut the text."""
        return text.replace(self._base, "./").replace(f"http://{self._host}", "")[:_LONGEST]
