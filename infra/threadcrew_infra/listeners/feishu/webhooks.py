"""Gives an event of the long connection, which is plain and unsigned, the form of a webhook."""

import json
import secrets
import time

from threadcrew.domain.settings import Credentials
from threadcrew.platforms.content import Node, node
from threadcrew.platforms.feishu import encryption


def as_webhook(credentials: Credentials, event: Node) -> bytes:
    """The event gets the stack's token, because its own is empty or one that the configuration need not have."""
    event = event | {"header": node(event.get("header")) | {"token": credentials.webhook_secret}}
    plain = json.dumps(event, ensure_ascii=False).encode(errors="backslashreplace")
    return encryption.encrypt(credentials.encryption_key, plain)


def signed(credentials: Credentials, body: bytes) -> dict[str, str]:
    now, nonce = str(int(time.time())), secrets.token_hex(8)
    return {
        "x-lark-request-timestamp": now,
        "x-lark-request-nonce": nonce,
        "x-lark-signature": encryption.signature(credentials.encryption_key, now, nonce, body),
    }
