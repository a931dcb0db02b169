"""Other deployments, and this one as they know it."""

import hashlib
from typing import Annotated, Literal, get_args

from msgspec import Meta

from threadcrew.domain.record import Record

NAME = "[a-z][a-z0-9-]{0,23}"
MOST_PEERS = 50
"""The most members of a hub, which tells them all of a change in one transaction."""
MOST_KNOWN = 90
"""The most peers that a member stores, with removed ones. Its hub can invent names, and one transaction holds all."""
MOST_ROTATIONS = 64
"""Key rotations are limited, since every message carries the proof of each."""

Ability = Literal["call_files", "delays", "refusals"]
ABILITIES: tuple[Ability, ...] = get_args(Ability)
"""What we tell peers that we can do beyond the protocol's first form. Each of our messages carries the list."""

Name = Annotated[str, Meta(pattern=rf"\A{NAME}\Z")]
PublicKey = Annotated[str, Meta(pattern=r"\A[A-Za-z0-9_-]{43}\Z")]
"""Ed25519, as in a JWK."""
Serial = Annotated[int, Meta(ge=0, le=2**53)]
"""A hub's count of joinings and removals, which orders its messages about members without a clock."""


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
    """Our keys, oldest first. The last is in use."""
    sealed_key: str
    successions: tuple[str, ...] = ()
    """Each key but the first, signed by the key before it."""
    hub: str = ""
    """The hub that we have joined."""
    members: tuple[Member, ...] = ()
    """The members in the hub's latest introduction."""
    serial: int = 0
    """The serial of the latest introduction. A hub keeps its own count here."""
    version: int = 0
    tunnel: str = ""
    """The address that a local stack has given peers in place of its own."""

    @property
    def first_key(self) -> str:
        return self.keys[0].key


class Peer(Record, frozen=True):
    """Another deployment. Its name stays bound to its first key after a removal, so nobody inherits its rights."""

    name: str
    keys: tuple[PeerKey, ...]
    url: str = ""
    """Set only for our hub, or a member of ours. Other peers are reached through the hub."""
    joined_at: float = 0
    """0 for a hub that has yet to let us in."""
    serial: int = 0
    """The serial of the hub's message that introduced this peer."""
    removed_by: Literal["owner", "hub"] | None = None
    removed_at: float = 0
    version: int = 0
    abilities: tuple[str, ...] = ()
    """The abilities that the peer's messages state. Empty until it has sent us one."""
    abilities_at: float = 0
    """When the peer first stated its current abilities."""

    def can(self, ability: Ability) -> bool:
        return ability in self.abilities

    def having_stated(self, abilities: tuple[str, ...], at: float) -> "Peer":
        """Follows an upgrade or a rollback of the peer. A message that was signed before the last change is ignored."""
        is_news = abilities != self.abilities and at >= self.abilities_at
        return self.replace(abilities=abilities, abilities_at=at) if is_news else self

    @property
    def first_key(self) -> str:
        return self.keys[0].key

    @property
    def subject(self) -> str:
        return subject_of(self.name)


def subject_of(peer: str) -> str:
    return f"peer:{peer}"
