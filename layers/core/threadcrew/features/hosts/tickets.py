"""Tickets: signed tokens, each of which opens one socket within five minutes."""

import hashlib
import secrets
from functools import lru_cache

import jwt
import msgspec
from cryptography.hazmat.primitives.asymmetric import ec

from threadcrew.domain.hosts.host import Host
from threadcrew.domain.record import Record

LASTS_S = 300
_AUDIENCE = "threadcrew-socket"


class Claims(Record, frozen=True):
    sub: str
    jti: str
    exp: int
    epoch: str
    installations: tuple[str, ...]


def issue(secret: str, host: Host, now: float) -> str:
    claims = Claims(host.name, secrets.token_hex(16), int(now) + LASTS_S, host.epoch, host.installations)
    return jwt.encode(msgspec.to_builtins(claims) | {"aud": _AUDIENCE}, _key(secret), "ES256")


def verified(secret: str, ticket: str, now: float) -> Claims | None:
    try:
        signed = jwt.decode(ticket, _key(secret).public_key(), ["ES256"], {"verify_exp": False}, audience=_AUDIENCE)
    except jwt.InvalidTokenError:
        return None
    claims = msgspec.convert(signed, Claims)
    return claims if now < claims.exp else None


@lru_cache(maxsize=2)
def _key(secret: str) -> ec.EllipticCurvePrivateKey:
    """Derive the key, as CloudFormation can generate only random text. 248 bits stay below the curve's order."""
    number = int.from_bytes(hashlib.sha256(secret.encode()).digest()[:31])
    return ec.derive_private_key(number, ec.SECP256R1())
