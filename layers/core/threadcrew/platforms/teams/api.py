"""Calls to the Bot Connector, with the token that Entra gives for the app's secret.

The token goes only to Microsoft's exact hosts, or to the configured `api_url`. Any Azure customer can have a name
under `trafficmanager.net`, so no suffix is trusted.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import quote

import urllib3

from threadcrew.domain.record import Record
from threadcrew.domain.settings import Credentials
from threadcrew.platforms import http
from threadcrew.platforms.contract import Refused, Unauthorized
from threadcrew.platforms.fetched_tokens import with_token
from threadcrew.platforms.teams import HOSTS

T = TypeVar("T")

NO_CONVERSATION, NO_ACTIVITY = "ConversationNotFound", "ActivityNotFoundInConversation"

_SCOPE = "https://api.botframework.com/.default"


class _Grant(Record, frozen=True):
    access_token: str
    expires_in: int


class _Error(Record, frozen=True):
    code: str = ""


class _Failure(Record, frozen=True):
    error: _Error = _Error()
    message: str = ""


class Api:
    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials

    def is_trusted(self, url: str) -> bool:
        """Whether our token may go to an address."""
        return is_microsofts(url) or http.is_at(url, self._credentials.api_url)

    def authorized(self, url: str, call: Callable[[dict[str, str], float], T], within_s: float = http.USUAL_S) -> T:
        """Call `call` with our token's header and the seconds left. Raises unless the token may go to `url`."""
        if not self.is_trusted(url):
            raise Refused("untrusted_service_url")
        return with_token(
            self._credentials,
            fetch_token,
            lambda token, left_s: call({"Authorization": f"Bearer {token}"}, left_s),
            within_s,
        )

    def call(
        self, method: str, service_url: str, *path: str, within_s: float = http.USUAL_S, query: str = "", **request: Any
    ) -> http.Response:
        """Call the path under `v3` once. Without a `service_url`, the configured one is used."""
        if not all(segment.strip(".") for segment in path):
            raise Refused("malformed_id")
        base = (service_url or self._credentials.api_url).rstrip("/")
        url = "/".join((base, "v3", *(quote(segment, safe=":@;=") for segment in path))) + (query and f"?{query}")

        def once(authorization: dict[str, str], left_s: float) -> http.Response:
            headers = authorization | {"Content-Type": "application/json; charset=utf-8"}
            return accepted(http.request(method, url, left_s, headers=headers, **request))

        return self.authorized(url, once, within_s)


def fetch_token(credentials: Credentials, within_s: float = http.USUAL_S) -> tuple[str, float]:
    form = {"grant_type": "client_credentials", "scope": _SCOPE}
    form |= {"client_id": credentials.client_id, "client_secret": credentials.client_secret}
    response = http.request("POST", credentials.token_url, within_s, fields=form, encode_multipart=False)
    if response.status == 429:
        raise http.rate_limited(response.headers)
    if response.status != 200:
        code = re.search(rb"AADSTS\d{1,10}", response.data)
        raise Unauthorized(f"Entra gave no token ({code[0].decode() if code else response.status})")
    grant = response.json(_Grant)
    return grant.access_token, grant.expires_in


def accepted(response: http.Response) -> http.Response:
    if response.status < 300:
        return response
    if response.status == 401:
        raise Unauthorized(f"the app's token was not accepted ({_code(response)})")
    if response.status in (412, 429):  # 412 means that another write to the conversation came at the same time
        raise http.rate_limited(response.headers)
    code = _code(response)
    raise http.Declined(code, code, response.status)


def is_microsofts(url: str) -> bool:
    try:
        parts = urllib3.util.parse_url(url)  # the parser that will also make the request
    except ValueError:
        return False
    return parts.scheme == "https" and parts.host in HOSTS and parts.port in (None, 443)


def _code(response: http.Response) -> str:
    """The code of a refusal. Its message is left out, since it can repeat what was sent."""
    with suppress(http.ResponseUnreadable):
        failure = response.json(_Failure)
        if re.fullmatch(r"\w{1,64}", failure.error.code):
            return failure.error.code
        if "MessageWritesBlocked" in failure.message:
            return "MessageWritesBlocked"
    return f"status {response.status}"
