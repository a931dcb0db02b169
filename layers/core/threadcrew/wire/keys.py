"""A host's two key pairs: Ed25519 to prove who it is, and X25519, to which its work is encrypted with HPKE."""

import secrets
from typing import Self

import msgspec
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from threadcrew.domain.record import Record
from threadcrew.wire.messages import Claimed, Pair, Work

_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.CHACHA20_POLY1305)


class PrivateKeys(Record, frozen=True):
    signing: bytes
    sealing: bytes

    @classmethod
    def generate(cls) -> Self:
        return cls(secrets.token_bytes(32), secrets.token_bytes(32))

    @property
    def signing_key(self) -> Ed25519PrivateKey:
        return Ed25519PrivateKey.from_private_bytes(self.signing)

    def pairing(self, code: str) -> Pair:
        sealing = X25519PrivateKey.from_private_bytes(self.sealing).public_key()
        return Pair(code, self.signing_key.public_key().public_bytes_raw(), sealing.public_bytes_raw())

    def decrypt(self, claimed: Claimed) -> Work:
        key = X25519PrivateKey.from_private_bytes(self.sealing)
        plaintext = _SUITE.decrypt(claimed.sealed, key, _label(claimed.task, claimed.attempt))
        return msgspec.json.decode(plaintext, type=Work)


def seal(work: Work, sealing_key: bytes, task: str, attempt: int) -> bytes:
    key = X25519PublicKey.from_public_bytes(sealing_key)
    return _SUITE.encrypt(msgspec.json.encode(work), key, _label(task, attempt))


def check_usable(pair: Pair) -> None:
    """Raise `ValueError` unless both public keys are valid."""
    Ed25519PublicKey.from_public_bytes(pair.signing_key)
    X25519PrivateKey.generate().exchange(X25519PublicKey.from_public_bytes(pair.sealing_key))


def _label(task: str, attempt: int) -> bytes:
    return f"threadcrew work {task} {attempt}".encode()
