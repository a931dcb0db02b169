"""Signs and verifies peer messages, as JSON Web Signatures (RFC 7515) made with Ed25519 (RFC 8037)."""

from typing import Annotated, NamedTuple

import jwt
import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from jwt import api_jws
from jwt.utils import base64url_decode, base64url_encode
from msgspec import Meta

from threadcrew.domain.federation.peer_messages import PROTOCOL, PeerMessage, Reference, Rejection
from threadcrew.domain.federation.peers import ABILITIES, MOST_ROTATIONS, Identity, Name, PeerKey, PublicKey
from threadcrew.domain.record import Record

GRANT = "threadcrew-grant"
"""The `typ` of a file grant, which has a peer message's form but travels in a URL."""

_ALGORITHM = "EdDSA"
_MESSAGE, _SUCCESSION = "threadcrew-letter", "threadcrew-succession"
_UNREADABLE = (jwt.PyJWTError, msgspec.MsgspecError, ValueError, RecursionError)


class Claims(Record, frozen=True):
    v: int
    iss: Name
    aud: Name
    aud_key: PublicKey
    """The recipient's first key, because a name can pass to another deployment."""
    iat: float
    jti: Annotated[str, Meta(pattern=r"\A[A-Za-z0-9_.:-]{8,100}\Z")]
    body: msgspec.Raw
    about: Reference = ""
    tries: Annotated[int, Meta(ge=1, le=2**31)] = 1
    successions: Annotated[tuple[str, ...], Meta(max_length=MOST_ROTATIONS)] = ()
    """Proofs of key rotations. The last one names the signing key. With none, that is the sender's first."""
    abilities: Annotated[tuple[Reference, ...], Meta(max_length=50)] = ()


class _Versioned(Record, frozen=True):
    v: int


class _Typed(Record, frozen=True):
    type: Reference


class Signed(NamedTuple):
    """A parsed message, which must not be trusted until `verify` has passed."""

    text: str
    claims: Claims
    kind: str

    def is_for(self, name: str, first_key: str) -> bool:
        return (self.claims.aud, self.claims.aud_key) == (name, first_key)


def new_key() -> tuple[str, str]:
    """Returns a private key and its public key."""
    key = Ed25519PrivateKey.generate()
    return _text(key.private_bytes_raw()), _text(key.public_key().public_bytes_raw())


def sign(
    message: PeerMessage, identity: Identity, private_key: str, recipients_key: str, now: float, purpose: str = _MESSAGE
) -> str:
    body = msgspec.Raw(msgspec.json.encode(message.body))
    claims = Claims(PROTOCOL, identity.name, message.to, recipients_key, now, message.id, body, message.about)
    claims = claims.replace(tries=message.failures + 1, successions=identity.successions)
    return _sign(claims.replace(abilities=ABILITIES if purpose == _MESSAGE else ()), purpose, private_key)


def succession(successor: PeerKey, private_key: str) -> str:
    return _sign(successor, _SUCCESSION, private_key)


def read(text: str) -> Signed:
    try:
        payload = api_jws.decode(text, options={"verify_signature": False})
        if (version := msgspec.json.decode(payload, type=_Versioned).v) != PROTOCOL:
            raise Rejection("unknown_version", f"We speak version {PROTOCOL} of the protocol, not {version!s:.20}.")
        claims = msgspec.json.decode(payload, type=Claims)
        return Signed(text, claims, msgspec.json.decode(claims.body, type=_Typed).type)
    except _UNREADABLE:
        raise Rejection("malformed", "This is not a signed message.") from None


def verify(signed: Signed, known: tuple[PeerKey, ...], purpose: str = _MESSAGE) -> tuple[PeerKey, ...]:
    """Returns the sender's keys, with the newer ones that the message proves.

    A key that we know is never replaced, so whoever has stolen an old one cannot name another successor.
    """
    keys, successions = list(known), signed.claims.successions
    try:
        for proof in successions[len(known) - 1 :]:
            keys.append(msgspec.json.decode(_verified(proof, _SUCCESSION, keys[-1]), type=PeerKey))
        _verified(signed.text, purpose, keys[len(successions)])
    except _UNREADABLE:
        raise Rejection("bad_signature", f"{signed.claims.iss} has not signed this message.") from None
    return tuple(keys)


def superseded_at(signed: Signed, keys: tuple[PeerKey, ...]) -> float | None:
    """Returns when the message's signing key was replaced, if it was."""
    return next((key.since for key in keys[len(signed.claims.successions) + 1 :]), None)


def _sign(record: Record, purpose: str, private_key: str) -> str:
    key = Ed25519PrivateKey.from_private_bytes(base64url_decode(private_key))
    return api_jws.encode(msgspec.json.encode(record), key, _ALGORITHM, {"typ": purpose})


def _verified(text: str, purpose: str, by: PeerKey) -> bytes:
    whole = api_jws.decode_complete(text, Ed25519PublicKey.from_public_bytes(base64url_decode(by.key)), [_ALGORITHM])
    if whole["header"].get("typ") != purpose:
        raise ValueError(purpose)
    return bytes(whole["payload"])


def _text(key: bytes) -> str:
    return base64url_encode(key).decode()
