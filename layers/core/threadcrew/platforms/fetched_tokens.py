"""A short-lived token that an app fetches with its secret. It is cached in memory, and never stored."""

import time
from collections.abc import Callable
from typing import TypeVar

from threadcrew.domain.settings import Credentials
from threadcrew.platforms.contract import RateLimited, Refused, Unauthorized
from threadcrew.platforms.http import USUAL_S

T = TypeVar("T")
Fetch = Callable[[Credentials, float], tuple[str, float]]
"""Asks for a token within so many seconds. Returns it, and the seconds that it lasts."""

_MARGIN_S = 120
_RETRY_AFTER_S = 5
_SHORTEST_CALL_S = 0.1

_tokens: dict[Credentials, tuple[str, float]] = {}


class NoToken(RateLimited):
    """The token's issuer failed. Nothing was sent, so the call can be repeated."""


def with_token(credentials: Credentials, fetch: Fetch, call: Callable[[str, float], T], within_s: float = USUAL_S) -> T:
    """Calls `call` with a token and the seconds left. If it raises `Unauthorized` for a cached one, fetches another."""
    deadline = time.monotonic() + within_s

    def left_s() -> float:
        return max(deadline - time.monotonic(), _SHORTEST_CALL_S)

    token, expires_at = _tokens.get(credentials, ("", 0))
    if time.time() < expires_at:  # a monotonic clock may stand still while a function is frozen
        try:
            return call(token, left_s())
        except Unauthorized:
            _tokens.pop(credentials, None)
    try:
        token, lasts_s = fetch(credentials, left_s())
    except (RateLimited, Refused):
        raise
    except Exception:
        raise NoToken(_RETRY_AFTER_S) from None
    _tokens[credentials] = token, time.time() + lasts_s - _MARGIN_S
    return call(token, left_s())
