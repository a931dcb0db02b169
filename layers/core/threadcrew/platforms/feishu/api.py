"""Calls to Feishu's Open API, with a tenant token that is fetched on first use and kept in memory."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, urlencode

import urllib3

from threadcrew.domain.record import Record
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms import http
from threadcrew.platforms.contract import RateLimited, Refused, Unauthorized

T = TypeVar("T")

NOT_IN_CHAT, RECALLED, DELETED, DISSOLVED, NOT_A_MEMBER = 230002, 230011, 230110, 232009, 232011

_RATE_LIMITS = (99991400, 230020, 232019, 11232, 11233, 11247)  # most of them come with HTTP 400
_STILL_SENDING = 230049
_BAD_TOKEN = (99991661, 99991663, 99991664, 99991665, 99991671)
_APP_DISABLED = (99991662, 99991673)
_RENEW_BEFORE_S = 600  # Feishu gives a new token only in the old one's last 30 minutes
_LONGEST_REASON = 200


class Declined(Refused):
    def __init__(self, message: str, code: int) -> None:
        super().__init__(f"{code}: {message[:_LONGEST_REASON]}")
        self.code = code


class _Outcome(Record, frozen=True):
    code: int
    msg: str = ""


class _Granted(Record, frozen=True):
    tenant_access_token: str
    expire: float


class _Token(NamedTuple):
    value: str
    renew_at: float


_tokens: dict[tuple[str, str, str], _Token] = {}
"""Tenant tokens by API address, app id and app secret, so that all of an app's adapters share one."""


class Api:
    """`App.id` is the app's id, and `Credentials.token` its secret. A path follows `/open-apis/`."""

    def __init__(self, app: App, credentials: Credentials) -> None:
        self._key = self._url, self._app_id, self._secret = credentials.api_url.rstrip("/"), app.id, credentials.token

    def call(
        self,
        method: str,
        path: str,
        within_s: float = http.USUAL_S,
        *,
        query: Mapping[str, object] | None = None,
        **request: Any,
    ) -> http.Response:
        """Call the API. `within_s` includes the time that it takes to fetch a token."""
        deadline, url = time.monotonic() + within_s, self._address(path, query)

        def send(headers: dict[str, str]) -> http.Response:
            headers |= {"Content-Type": "application/json; charset=utf-8"} if "json" in request else {}
            return _checked(http.request(method, url, _left(deadline), headers=headers, **request))

        return self._with_token(send, deadline)

    def download(self, path: str, query: Mapping[str, object] | None = None) -> urllib3.BaseHTTPResponse:
        """Begin a download, whose body `http.chunks` yields."""
        url = self._address(path, query)
        return self._with_token(lambda headers: http.download(url, headers, _checked), time.monotonic() + http.USUAL_S)

    def _with_token(self, send: Callable[[dict[str, str]], T], deadline: float) -> T:
        """A call with a refused token has done nothing, so it is repeated once with a new token."""
        if (kept := _tokens.get(self._key)) and time.time() < kept.renew_at:
            with harmless(*_BAD_TOKEN):
                return send({"Authorization": f"Bearer {kept.value}"})
        _tokens.pop(self._key, None)
        token = _tokens[self._key] = self._fetch_token(deadline)
        try:
            return send({"Authorization": f"Bearer {token.value}"})
        except Declined as refusal:
            if refusal.code in _BAD_TOKEN:
                raise Unauthorized("the tenant token was not accepted") from None
            raise

    def _fetch_token(self, deadline: float) -> _Token:
        url, asked_at = self._address("auth/v3/tenant_access_token/internal"), time.time()
        response = http.request("POST", url, _left(deadline), json={"app_id": self._app_id, "app_secret": self._secret})
        try:
            granted = _checked(response).json(_Granted)
        except Declined as refusal:
            raise Unauthorized(f"the app's id and secret were not accepted, with code {refusal.code}") from None
        return _Token(granted.tenant_access_token, asked_at + granted.expire - _RENEW_BEFORE_S)

    def _address(self, path: str, query: Mapping[str, object] | None = None) -> str:
        return f"{self._url}/open-apis/{quote(path)}" + (f"?{urlencode(query)}" if query else "")


@contextmanager
def harmless(*codes: int) -> Iterator[None]:
    try:
        yield
    except Declined as refusal:
        if refusal.code not in codes:
            raise


def _checked(response: http.Response) -> http.Response:
    """Raise what a response's `code` means. Its HTTP status does not tell: a failure can come with 200."""
    if response.status == 429 or (outcome := response.json(_Outcome)).code in _RATE_LIMITS:
        reset = response.headers.get("x-ogw-ratelimit-reset", "")
        raise RateLimited(max(int(reset), 1) if reset.isdecimal() else 1)
    if outcome.code == _STILL_SENDING:
        raise http.Unavailable(outcome.code)
    if outcome.code in _APP_DISABLED:
        raise Unauthorized("the app is disabled")
    if outcome.code:
        raise Declined(outcome.msg, outcome.code)
    return response


def _left(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0.01)
