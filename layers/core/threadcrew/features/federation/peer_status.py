"""How things stand with each peer, for an owner."""

from typing import Literal, NamedTuple

from threadcrew.domain.federation.peer_messages import PeerMessage
from threadcrew.domain.federation.peers import Identity, Peer
from threadcrew.store import Store

MOST_COUNTED = 1000

State = Literal["hub", "joining", "member", "introduced", "removed", "withdrawn", "key_mismatch"]


class PeerStatus(NamedTuple):
    peer: Peer
    state: State
    waiting: int
    """How many messages wait in our outbox, up to `MOST_COUNTED`."""
    oldest: PeerMessage | None


def of_all(store: Store) -> list[PeerStatus]:
    if (identity := store.peers.identity()) is None:
        return []
    return [
        PeerStatus(peer, _state(identity, peer), *store.peers.waiting(peer.name, MOST_COUNTED))
        for peer in store.peers.all()
    ]


def _state(identity: Identity, peer: Peer) -> State:
    if peer.name == identity.hub:
        return "hub" if peer.joined_at else "joining"
    if any(each.name == peer.name and each.first_key != peer.first_key for each in identity.members):
        return "key_mismatch"
    if peer.removed_by:
        return "removed" if peer.removed_by == "owner" else "withdrawn"
    return "member" if peer.url else "introduced"
