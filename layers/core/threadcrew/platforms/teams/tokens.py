"""Verifies the token that Microsoft's Bot Connector sends with each activity. The token does not cover the body."""

import threading

import jwt
import msgspec

from threadcrew.domain.record import Record
from threadcrew.log import log
from threadcrew.platforms import content, http

CHANNEL = "msteams"
KEYS_LAST_S = 24 * 3600
FETCH_EVERY_S = 300
"""A token that names an unknown key makes us fetch the keys again, but no more often than this."""
RETRY_AFTER_S = 5
STALE_KEYS_LAST_S = 5 * KEYS_LAST_S
"""How long the keys still count while Microsoft does not answer."""

_FETCH_WITHIN_S = 5
"""This leaves the ingress time to store the activity. With a usable key at hand, the wait is `http.BRIEF_S`."""
_ISSUER = "https://api.botframework.com"
_CLOCKS_DIFFER_S = 300
_LONGEST_TOKEN = 8192


class _Claims(Record, frozen=True):
    iss: str
    aud: str
    exp: float
    serviceurl: str
    nbf: float = 0


class SigningKeys:
    """Microsoft's published keys. Concurrent requests share one fetch, and a usable key never waits for another's."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._keys: dict[str, content.Node] = {}
        self._fetched_at = self._failed_at = float("-inf")
        self._fetching = threading.Lock()

    def get(self, id_: str, now: float) -> content.Node | None:
        """The key with this id, or None if there is none. Raises `http.Unavailable` if that is not known."""
        if id_ in self._keys and now < self._fetched_at + KEYS_LAST_S:
            return self._keys[id_]
        usable = self._keys.get(id_) if now < self._fetched_at + STALE_KEYS_LAST_S else None
        if not self._fetching.acquire(blocking=usable is None):
            return usable
        try:
            if now >= max(self._fetched_at + FETCH_EVERY_S, self._failed_at + RETRY_AFTER_S):
                self._fetch(now, http.BRIEF_S if usable else _FETCH_WITHIN_S)
            if self._failed_at > self._fetched_at and not usable:
                raise http.Unavailable("Microsoft's signing keys could not be fetched")
            return self._keys.get(id_)
        finally:
            self._fetching.release()

    def _fetch(self, now: float, within_s: float) -> None:
        try:
            response = http.request("GET", self._url, within_s)
            published = response.field("keys", list[content.Node])
            if response.status != 200 or not published:
                raise http.Unavailable(response.status)
        except Exception as error:
            log.warning("signing keys not fetched", error=type(error).__name__)
            self._failed_at = now
        else:
            self._keys, self._fetched_at = {content.string(key, "kid"): key for key in published}, now


class TokenVerifier:
    def __init__(self, app_id: str, keys_url: str) -> None:
        self._app_id, self._keys = app_id, SigningKeys(keys_url)

    def service_url(self, authorization: str, now: float) -> str | None:
        """The service address that a valid token is for, or None. Only a token that could be ours costs a fetch."""
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer" or len(token) > _LONGEST_TOKEN:
            return None
        try:
            unverified = jwt.decode_complete(token, options={"verify_signature": False})
            claims = msgspec.convert(unverified["payload"], _Claims)
            is_current = claims.nbf - _CLOCKS_DIFFER_S <= now <= claims.exp + _CLOCKS_DIFFER_S
            if (claims.iss, claims.aud) != (_ISSUER, self._app_id) or not is_current:
                return None
            key = self._keys.get(content.string(unverified["header"], "kid"), now)
            if key is None or CHANNEL not in content.items(key.get("endorsements")):
                return None
            jwt.PyJWS().decode(token, jwt.PyJWK(key, "RS256"), ["RS256"])
        except (jwt.PyJWTError, ValueError, TypeError, RecursionError):
            return None
        return claims.serviceurl
