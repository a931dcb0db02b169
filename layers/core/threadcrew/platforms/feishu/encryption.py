"""How Feishu encrypts and signs a webhook with an app's encrypt key. Our listener forwards events in the same form."""

import base64
import hashlib
import json
import os

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from threadcrew.domain.record import Record
from threadcrew.platforms import content

_BLOCK = 16


class _Encrypted(Record, frozen=True):
    encrypt: bytes
    """Base64 of the initialisation vector and the ciphertext."""


def signature(key: str, timestamp: str, nonce: str, body: bytes) -> str:
    return hashlib.sha256(f"{timestamp}{nonce}{key}".encode(errors="replace") + body).hexdigest()


def encrypt(key: str, plain: bytes) -> bytes:
    """Returns the body of a webhook."""
    vector, padding = os.urandom(_BLOCK), _BLOCK - len(plain) % _BLOCK
    encryptor = _cipher(key, vector).encryptor()
    sealed = vector + encryptor.update(plain + bytes([padding]) * padding) + encryptor.finalize()
    return json.dumps({"encrypt": base64.b64encode(sealed).decode()}).encode()


def decrypt(key: str, body: bytes) -> bytes:
    """Raises `ValueError`. The padding is cut unchecked: a challenge is unsigned, so a check would be an oracle."""
    sealed = content.decode(body, _Encrypted).encrypt
    decryptor = _cipher(key, sealed[:_BLOCK]).decryptor()
    padded = decryptor.update(sealed[_BLOCK:]) + decryptor.finalize()
    return padded[: -padded[-1]] if padded else b""


def _cipher(key: str, vector: bytes) -> Cipher[modes.CBC]:
    return Cipher(algorithms.AES(hashlib.sha256(key.encode()).digest()), modes.CBC(vector))
