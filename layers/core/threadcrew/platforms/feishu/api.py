"""Calls to Feishu's Open API, with the app's tenant token."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlencode

import urllib3

from threadcrew.domain.record import Record
from threadcrew.domain.settings import Credentials
from threadcrew.platforms import http
from threadcrew.platforms.contract import RateLimited, Unauthorized
from threadcrew.platforms.fetched_tokens import with_token

DISSOLVED, NOT_A_MEMBER = 232009, 232011
MESSAGE_GONE = (230011, 230110, 99992354)
"""The message is recalled, deleted or unknown."""

_TRY_LATER = (99991400, 11232, 11233, 11247, 230020, 231015, 232019, 232096, 234019)  # most come with HTTP 400
_STILL_WORKING = (18121, 96402, 96403, 230049, 232068)
_INTERNAL_ERRORS = (1500, 1503, 1551, 1557, 1663, 1665, 1668, 2200, 5000, 10101, 10105, 10500, 40003, 40006, 96001)
_BAD_TOKEN = (99991661, 99991663, 99991664, 99991665, 99991671)
_LOCKED_OUT = {
    **dict.fromkeys(_BAD_TOKEN, "the tenant token was not accepted"),
    **dict.fromkeys((99991662, 99991673), "the app is disabled"),
    99991401: "this address is not on the app's IP allowlist",
}
_QUOTA_USED_UP, _QUOTA_WAIT_S = 99991403, 900
_LONGEST_REASON = 200


class _Outcome(Record, frozen=True):
    code: int
    msg: str = ""


class _Granted(Record, frozen=True):
    tenant_access_token: str
    expire: float


class Api:
    """One app's client. A path is what follows `/open-apis/`."""

    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials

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
        url = self._address(path, query)
        kind = {"Content-Type": "application/json; charset=utf-8"} if "json" in request else {}

        def send(token: str, left_s: float) -> http.Response:
            return _checked(http.request(method, url, left_s, headers=_bearer(token) | kind, **request))

        return with_token(self._credentials, _fetch_token, send, within_s)

    def get(self, path: str, query: Mapping[str, object], within_s: float = http.USUAL_S) -> http.Response:
        return self.call("GET", path, within_s, query=query)

    def download(self, path: str, query: Mapping[str, object] | None = None) -> urllib3.BaseHTTPResponse:
        """Begin a download, whose body `http.chunks` yields."""
        url = self._address(path, query)
        return with_token(
            self._credentials, _fetch_token, lambda token, _: http.download(url, _bearer(token), _checked)
        )

    def _address(self, path: str, query: Mapping[str, object] | None) -> str:
        root = self._credentials.api_url.rstrip("/")
        return f"{root}/open-apis/{quote(path)}" + (f"?{urlencode(query)}" if query else "")


def _fetch_token(credentials: Credentials, within_s: float) -> tuple[str, float]:
    asking = {"app_id": credentials.client_id, "app_secret": credentials.client_secret}
    try:
        granted = _checked(http.request("POST", credentials.token_url, within_s, json=asking)).json(_Granted)
    except http.Declined as refusal:
        raise Unauthorized(f"the app's id and secret were not accepted, with code {refusal.code}") from None
    return granted.tenant_access_token, granted.expire


def _bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}


def _checked(response: http.Response) -> http.Response:
    """Raise the error for a response's `code`. Feishu can report a failure with HTTP 200."""
    try:
        outcome = response.json(_Outcome)
    except http.ResponseUnreadable:
        if response.status != 429:
            raise
        outcome = _Outcome(_TRY_LATER[0])
    if outcome.code == _QUOTA_USED_UP:
        raise RateLimited(_QUOTA_WAIT_S)
    if outcome.code in _TRY_LATER or response.status == 429:
        reset = response.headers.get("x-ogw-ratelimit-reset", "")
        raise RateLimited(max(int(reset), 1) if reset.isdecimal() else 1)
    if outcome.code in _STILL_WORKING or outcome.code in _INTERNAL_ERRORS:
        raise http.Unavailable(outcome.code)
    if reason := _LOCKED_OUT.get(outcome.code):
        raise Unauthorized(reason)
    if outcome.code:
        raise http.Declined(f"{outcome.code}: {outcome.msg[:_LONGEST_REASON]}", outcome.code, response.status)
    return response
