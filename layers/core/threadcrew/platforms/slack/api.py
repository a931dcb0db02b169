"""One call to the Web API, and what its answer means for the caller."""

from collections.abc import Mapping

from threadcrew.domain.record import Record
from threadcrew.domain.settings import Credentials
from threadcrew.platforms import http
from threadcrew.platforms.contract import Refused, Unauthorized

GONE = {"token_revoked", "account_inactive"}
"""The errors of a dead token. Not `invalid_auth`: Slack also gives that to an IP address that is not allowed."""

_BAD_CREDENTIALS = GONE | {"invalid_auth", "not_authed", "token_expired", "missing_scope", "invalid_refresh_token"}
# Slack documents that a call which answers one of these may have partly succeeded, or can succeed later.
_UNKNOWN_OUTCOME = {"internal_error", "fatal_error", "service_unavailable", "request_timeout", "team_added_to_org"}


class Identity(Record, frozen=True):
    """What `auth.test` answers."""

    user_id: str
    team_id: str
    url: str = "https://slack.com/"


class _Outcome(Record, frozen=True):
    ok: bool
    error: str = "no reason given"


def call(credentials: Credentials, method: str, within_s: float = http.USUAL_S, /, **fields: str) -> http.Response:
    headers = {"Authorization": f"Bearer {credentials.token}"} if credentials.token else {}
    url = credentials.api_url + method
    response = http.request("POST", url, within_s, fields=fields, headers=headers, encode_multipart=False)
    outcome = response.json(_Outcome) if response.status == 200 else _Outcome(False)
    if not outcome.ok:
        raise failure(response.status, outcome.error, response.headers)
    return response


def failure(status: int, error: str, headers: Mapping[str, str]) -> Exception:
    if status == 429 or error in ("ratelimited", "rate_limited"):
        return http.rate_limited(headers)
    if status != 200 or error in _UNKNOWN_OUTCOME:
        return http.Unavailable(error)
    return (Unauthorized if error in _BAD_CREDENTIALS else Refused)(error)
