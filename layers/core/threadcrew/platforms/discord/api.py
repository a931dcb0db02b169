"""One call to Discord's HTTP API. Its libraries are built around a Gateway connection, and retry by themselves."""

from typing import Any

from threadcrew.domain.record import Record
from threadcrew.domain.settings import Credentials
from threadcrew.platforms import http
from threadcrew.platforms.contract import Unauthorized

UNKNOWN_CHANNEL, UNKNOWN_GUILD, UNKNOWN_MESSAGE, UNKNOWN_WEBHOOK = 10003, 10004, 10008, 10015
UNKNOWN_MEMBER, MISSING_ACCESS, INVALID_FORM, CANNOT_REPLY = 10007, 50001, 50035, 160002
HAS_A_THREAD = 160004

USER_AGENT = "DiscordBot (threadcrew, 1)"


class _Failure(Record, frozen=True):
    message: str
    code: int


def call(
    credentials: Credentials, method: str, path: str, within_s: float = http.USUAL_S, **request: Any
) -> http.Response:
    """Call the API once. A path with an interaction's token needs no bot token."""
    as_bot = not path.startswith(("/webhooks/", "/interactions/"))
    headers = {"User-Agent": USER_AGENT} | ({"Authorization": f"Bot {credentials.token}"} if as_bot else {})
    response = http.request(method, credentials.api_url + path, within_s, headers=headers, **request)
    if response.status == 429:
        raise http.rate_limited(response.headers)
    if response.status < 300:
        return response
    if response.status == 401 and as_bot:
        raise Unauthorized("the bot token was not accepted")
    failure = response.json(_Failure)
    raise http.Declined(failure.message, failure.code, response.status)


def seconds_until_next_call(response: http.Response) -> float:
    """Return the wait that this response's rate limit bucket requires."""
    is_used_up = response.headers.get("x-ratelimit-remaining") == "0"
    return float(response.headers.get("x-ratelimit-reset-after", 0)) if is_used_up else 0
