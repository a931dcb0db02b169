"""The peers that a member knows through its hub. The hub cannot rebind a name's key, or undo an owner's removal."""

from collections.abc import Iterator, Sequence
from functools import partial

from threadcrew.domain.audit import Audit
from threadcrew.domain.federation.peer_messages import Hello, Introduction, Rejection, Relayed
from threadcrew.domain.federation.peers import MOST_KNOWN, Identity, Member, Peer, PeerKey
from threadcrew.features.federation.arrivals import Arrival, Kind
from threadcrew.store import Batch
from threadcrew.tasks import revocation
from threadcrew.tasks.transaction import Transaction


def vouched_for(transaction: Transaction, identity: Identity, relayed: Relayed) -> Peer:
    """Returns the sender's record. A relayed message introduces it too, and may overtake the `Introduction`."""
    known = transaction.store.peers.get(relayed.sender)
    if known is None:
        if len(transaction.store.peers.all()) >= MOST_KNOWN:
            raise Rejection("not_allowed", f"{identity.name} knows {MOST_KNOWN} peers, and takes no more.")
        return _new(Member(relayed.sender, relayed.first_key), relayed.serial, transaction.now)
    if known.first_key != relayed.first_key:
        raise Rejection("key_mismatch", f"{identity.name} knows {known.name} by another key.")
    is_back = known.removed_by == "hub" and relayed.serial > identity.serial
    return known.replace(removed_by=None, serial=relayed.serial) if is_back else known


def named_by_hub(identity: Identity, name: str, now: float) -> Peer | None:
    """Returns a fresh record for a forgotten peer, if the hub still lists its name."""
    return next((_new(member, identity.serial, now) for member in _others(identity) if member.name == name), None)


def withdraw_all(transaction: Transaction) -> None:
    """Removes every peer that the hub introduced, when we leave the hub."""
    introduced = [peer for peer in transaction.store.peers.all() if not (peer.url or peer.removed_by)]
    _put(transaction, [peer.replace(removed_by="hub") for peer in introduced])


def _introduced(arrival: Arrival, introduction: Introduction) -> None:
    transaction, before = arrival.transaction, arrival.identity
    if not arrival.is_from_our_hub:
        raise Rejection("not_allowed", f"{arrival.sender.name} is not the hub of {before.name}.")
    if introduction.serial <= before.serial:
        return
    identity = before.replace(members=introduction.members, serial=introduction.serial)
    transaction.also(lambda batch: batch.put_identity(identity))
    changes = list(_changes(transaction.store.peers.all(), identity, before.members, transaction.now))
    for event, name, _ in changes:
        transaction.note(arrival.sender.subject, Audit(event, reason=name))  # one subject takes one write
    _put(transaction, [peer for *_, peer in changes if peer])


def _put(transaction: Transaction, changed: Sequence[Peer]) -> None:
    for peer in changed:
        dated = peer.replace(removed_at=transaction.now) if peer.removed_by else peer
        transaction.also(partial(Batch.put_peer, peer=dated))
    revocation.part_from(transaction, [peer.name for peer in changed if peer.removed_by])


def _changes(
    known: Sequence[Peer], identity: Identity, named_before: Sequence[Member], now: float
) -> Iterator[tuple[str, str, Peer | None]]:
    """Yields each change's audit event, peer name and record to store."""
    named, serial = {member.name: member for member in _others(identity)}, identity.serial
    for peer in known:
        member = named.pop(peer.name, None)
        is_named = member is not None and member.first_key == peer.first_key
        if member and not is_named and member not in named_before:
            yield "peer_key_mismatch", peer.name, None
        if is_named and peer.removed_by == "hub":
            yield "peer_introduced", peer.name, peer.replace(removed_by=None, serial=serial)
        elif not (is_named or peer.url or peer.removed_by) and peer.serial <= serial:
            yield "peer_withdrawn", peer.name, peer.replace(removed_by="hub")
    for count, member in enumerate(named.values(), len(known)):
        if count < MOST_KNOWN:
            yield "peer_introduced", member.name, _new(member, serial, now)
        else:
            yield "peer_left_out", member.name, None


def _others(identity: Identity) -> Iterator[Member]:
    return (member for member in identity.members if member.name not in (identity.name, identity.hub))


def _new(member: Member, serial: int, now: float) -> Peer:
    return Peer(member.name, (PeerKey(member.first_key),), joined_at=now, serial=serial)


KINDS = (Kind(Introduction, _introduced), Kind(Hello, lambda *_: None))
