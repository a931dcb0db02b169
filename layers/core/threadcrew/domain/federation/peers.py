"""Other deployments, and this one as they know it."""

import hashlib
from typing import Annotated, Literal

from msgspec import Meta

from threadcrew.domain.record import Record

NAME = "[a-z][a-z0-9-]{0,23}"
MOST_PEERS = 50
"""Of one hub, which tells them all of a change in one transaction."""
MOST_KNOWN = 90
"""To a member, with the removed ones. Its hub can invent names, and one transaction has to hold them all."""
MOST_ROTATIONS = 64
"""Every letter carries the proof of each."""

Name = Annotated[str, Meta(pattern=rf"\A{NAME}\Z")]
PublicKey = Annotated[str, Meta(pattern=r"\A[A-Za-z0-9_-]{43}\Z")]
"""Ed25519, as in a JWK."""
Serial = Annotated[int, Meta(ge=0, le=2**53)]
"""A hub counts its members' joinings and removals, so that its words on them can be ordered without a clock."""


def fingerprint(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:16]


class PeerKey(Record, frozen=True):
    key: PublicKey
    since: float = 0


class Member(Record, frozen=True):
    name: Name
    first_key: PublicKey


class Identity(Record, frozen=True):
    """Our own name and keys, and our place in a federation."""

    name: str
    keys: tuple[PeerKey, ...]
    """The oldest first. The last is in use."""
    sealed_key: str
    successions: tuple[str, ...] = ()
    """For each key but the first, the word of the key before it."""
    hub: str = ""
    """The one that we have joined."""
    members: tuple[Member, ...] = ()
    """Whom that hub has named last."""
    serial: int = 0
    """Of that word. A hub keeps its own count here."""
    version: int = 0

    @property
    def first_key(self) -> str:
        return self.keys[0].key


class Peer(Record, frozen=True):
    """Its name stays bound to its first key, after a removal too, so nobody inherits what was allowed to that name."""

    name: str
    keys: tuple[PeerKey, ...]
    url: str = ""
    """Of our hub, or of a member of ours. The others are reached through the hub."""
    joined_at: float = 0
    """0 for a hub that has yet to let us in."""
    serial: int = 0
    """Of the hub's word on which we took it as present."""
    removed_by: Literal["owner", "hub"] | None = None
    removed_at: float = 0
    version: int = 0

    @property
    def first_key(self) -> str:
        return self.keys[0].key

    @property
    def subject(self) -> str:
        return subject_of(self.name)


def subject_of(peer: str) -> str:
    """Of audit events."""
    return f"peer:{peer}"
