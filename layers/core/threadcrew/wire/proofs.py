"""A host's proof that it holds its key: a signed JWT that names it, and is valid once and briefly."""

import secrets

import jwt
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from threadcrew.wire.keys import PrivateKeys

LARGEST_SKEW_S = 300
_AUDIENCE = "threadcrew-ticket"


def prove(keys: PrivateKeys, host: str, now: float) -> str:
    claims = {"aud": _AUDIENCE, "sub": host, "iat": int(now), "jti": secrets.token_hex(16)}
    return jwt.encode(claims, keys.signing_key, "EdDSA")


def verified(proof: str, signing_key: bytes, host: str) -> tuple[str, float] | None:
    """The proof's id and time, if this host made it."""
    try:
        claims = jwt.decode(
            proof,
            Ed25519PublicKey.from_public_bytes(signing_key),
            ["EdDSA"],
            {"require": ["sub", "iat", "jti"], "verify_iat": False},
            audience=_AUDIENCE,
            subject=host,
        )
        return claims["jti"][:64], float(claims["iat"])
    except (jwt.InvalidTokenError, TypeError, ValueError):
        return None
