"""What deployments send each other. `docs/peer-protocol.md` describes it, and every later release has to keep to it."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from threadcrew.domain.audit import Audit
from threadcrew.domain.federation.peers import MOST_PEERS, Member, Name, PublicKey, Serial
from threadcrew.domain.messages.outgoing import Outgoing
from threadcrew.domain.record import Record

PROTOCOL = 1
PATH = "/peers/v1/letters"
MESSAGE_LASTS_S = 30 * 24 * 3600
"""How long a message stays in the outbox before it is undeliverable."""
OLDEST_RETURN_S = 2 * MESSAGE_LASTS_S
"""A hub may hold a message for that long, and then the report of its failure."""
CLOCK_SKEW_S = 300
LARGEST_PEER_MESSAGE = 2_000_000
LARGEST_REQUEST = 4_000_000
"""Leaves space for the hub to wrap a message in one of its own."""
_LONGEST_WORDS = 500
_FAILURES_BEFORE_BACKOFF, _BACKOFF_S = 5, 900

Reference = Annotated[str, Meta(pattern=r"\A[A-Za-z0-9_.:-]{0,100}\Z")]

Cause = Literal[
    "malformed",
    "unknown_version",
    "unknown_capability",
    "unknown_sender",
    "bad_signature",
    "old_key",
    "revoked_key",
    "key_mismatch",
    "stale",
    "removed",
    "no_route",
    "too_large",
    "too_often",
    "not_allowed",
    "unreachable",
    "expired",
]
_RETRYABLE = ("old_key", "stale", "too_often", "unreachable")


class Objection(Record, frozen=True):
    """Why a peer message was refused."""

    cause: Reference
    """A `Cause`, or one of a later release's."""
    words: Annotated[str, Meta(max_length=_LONGEST_WORDS)]

    @property
    def may_pass(self) -> bool:
        return self.cause in _RETRYABLE


class Rejection(Exception):
    def __init__(self, cause: Cause, words: str) -> None:
        super().__init__(words)
        self.objection = Objection(cause, words[:_LONGEST_WORDS])


class Disposition(Record, frozen=True):
    """The final outcome of a received message, kept to answer its duplicates."""

    objection: Objection | None = None


class Body(Record, frozen=True, tag_field="type"):
    """A peer message's content, tagged "capability.verb". Messages arrive once each, and in any order."""

    @classmethod
    def kind(cls) -> str:
        return str(cls.__struct_config__.tag)


class Send(Record, frozen=True):
    """A rule's effect: a peer message for the outbox."""

    to: str
    body: Body
    about: str = ""
    """If set, the sender, the hub and the recipient each audit the message under this reference."""


class PeerMessage(Outgoing, frozen=True):
    """A message in the outbox. It is signed afresh for each try."""

    id: str
    to: str
    body: dict[str, Any]
    about: str = ""
    delay: Objection | None = None
    """Why the last try failed."""
    blames: int = 0
    """How many tries failed while the other side accepted other messages."""

    @classmethod
    def of(cls, send: Send, id_: str, now: float) -> "PeerMessage":
        return cls(id_, send.to, msgspec.to_builtins(send.body), send.about, created_at=now)

    @property
    def kind(self) -> str:
        return str(self.body["type"])

    @property
    def rate_key(self) -> str:
        """Messages with the same key count against one rate limit at their recipient."""
        if self.kind == Relayed.kind():
            return f"from {self.body['sender']}"
        return "hub" if self.kind in HUB_CONTROL else "own"

    def after_own_failure(self, now: float) -> "PeerMessage":
        """Backs off a message that keeps failing, so that a flush has time for those behind it."""
        blamed = self.replace(blames=self.blames + 1)
        return blamed.deferred(now, _BACKOFF_S) if blamed.blames >= _FAILURES_BEFORE_BACKOFF else blamed


class Join(Body, frozen=True, tag="peers.join"):
    invitation: Annotated[str, Meta(max_length=100)]
    first_key: PublicKey
    url: Annotated[str, Meta(max_length=300)]


class Hello(Body, frozen=True, tag="peers.hello"):
    """An empty message, which announces a new signing key or tests whether the recipient is up."""


class Introduction(Body, frozen=True, tag="hub.introduction"):
    """All of a hub's members. It replaces any with a lower serial."""

    members: Annotated[tuple[Member, ...], Meta(max_length=MOST_PEERS)]
    serial: Serial


class Relayed(Body, frozen=True, tag="hub.relayed"):
    letter: str
    """The original message, as its sender signed it."""
    sender: Name
    first_key: PublicKey
    serial: Serial


class Returned(Body, frozen=True, tag="hub.returned"):
    """A message of ours that the hub accepted and cannot deliver."""

    letter: str
    objection: Objection


class Delayed(Body, frozen=True, tag="hub.delayed"):
    """The hub cannot reach `peer`, and holds our call to it. With `is_over`, it has delivered the call since."""

    peer: Name
    about: Reference
    is_over: bool = False


HUB_CONTROL = (Introduction.kind(), Returned.kind(), Delayed.kind())
"""What a hub says as a hub. These kinds have a rate limit of their own."""


def audit_of(event: str, kind: str, about: str, tries: int, objection: Objection | None = None) -> Audit:
    words = kind, about, objection.cause if objection else ""
    return Audit(f"letter_{event}", attempt=tries, reason=" ".join(filter(None, words)))
