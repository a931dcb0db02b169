"""Peer messages: ordinary ones, and those that a careless or hostile deployment would sign."""

import json
import secrets

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from jwt import api_jws
from jwt.utils import base64url_decode

from threadcrew.domain.federation.peer_messages import Body, Send
from threadcrew.tasks.commits import commit


class Note(Body, frozen=True, tag="test.note"):
    text: str = ""


def mail(crew, to, body="hello", about="a-call"):
    send = Send(to, Note(body) if isinstance(body, str) else body, about)
    crew.deployment.send(commit(crew.deployment, lambda at: at.send(send))[1])


def audited(crew, peer, prefix="letter_"):
    return [
        (each.event, each.reason) for each in crew.store.audit.of_task(f"peer:{peer}") if each.event.startswith(prefix)
    ]


def respond(crew, request):
    """The status, and the cause of a refusal."""
    status, reply = crew.take_peer_message(request if isinstance(request, bytes) else request.encode())
    return status, json.loads(reply).get("cause")


class Signer:
    """Signs with the key that a deployment has now, as `docs/peer-protocol.md` describes it."""

    def __init__(self, crew):
        self._clock, self.identity = crew.clock, crew.store.peers.identity()
        private = crew.secret_store.decrypt_text(self.identity.sealed_key, "signing key")
        self._key = Ed25519PrivateKey.from_private_bytes(base64url_decode(private))

    def peer_message(self, to, body="hello", typ="threadcrew-letter", **claims):
        theirs = to.store.peers.identity()
        claims = {
            "v": 1,
            "iss": self.identity.name,
            "aud": theirs.name,
            "aud_key": theirs.first_key,
            "iat": self._clock(),
            "jti": secrets.token_hex(8),
            "body": Note(body) if isinstance(body, str) else body,
            "successions": self.identity.successions,
        } | claims
        return self.sign(msgspec.json.encode(claims), typ)

    def sign(self, payload, typ="threadcrew-letter"):
        return api_jws.encode(payload, self._key, "EdDSA", {"typ": typ})

    def relay(self, peer_message, sender, to, /, **fields):
        theirs = sender.store.peers.identity()
        body = {
            "letter": peer_message,
            "sender": theirs.name,
            "first_key": theirs.first_key,
            "serial": self.identity.serial,
        }
        return self.peer_message(to, {"type": "hub.relayed", **body, **fields})
