"""A hub registers deployments, and relays between them. It reads only a message's claims and kind."""

from collections.abc import Sequence

import msgspec

from threadcrew.domain.audit import Audit
from threadcrew.domain.federation import peer_messages
from threadcrew.domain.federation.peer_messages import Introduction, Objection, Rejection, Relayed, Returned, Send
from threadcrew.domain.federation.peers import MOST_PEERS, Identity, Member, Peer, PeerKey, fingerprint
from threadcrew.domain.people.codes import digest
from threadcrew.features.federation import addresses, signatures
from threadcrew.features.federation.arrivals import Arrival, Kind, Undelivered
from threadcrew.features.federation.signatures import Signed
from threadcrew.store.peers import Peers
from threadcrew.tasks.transaction import Transaction


def admit(transaction: Transaction, identity: Identity, signed: Signed, join: peer_messages.Join) -> None:
    """Admits a member. A sender without an invitation learns nothing of the members."""
    store, name = transaction.store, signed.claims.iss
    if not (transaction.settings.federation.hub and signed.is_for(identity.name, identity.first_key)):
        raise Rejection("no_route", f"This is not the hub {signed.claims.aud}.")
    known = store.peers.get(name)
    same = known if known and known.first_key == join.first_key else None
    keys = signatures.verify(signed, same.keys if same else (PeerKey(join.first_key),))
    if signatures.superseded_at(signed, keys) is not None:
        raise Rejection("revoked_key", f"{name} has replaced the key that signed this message.")
    code = store.people.code(digest(join.invitation), transaction.now)
    if code is None and same and not same.removed_by and same.url == join.url:
        return  # our response was lost
    if code is None or code.peer != name or (known and code.at < known.removed_at):
        raise Rejection("not_allowed", "The invitation has been used, has expired, or is for another name.")
    if known and not same:
        raise Rejection("key_mismatch", f"{identity.name} knows {name} by another key, until its owner forgets that.")
    if not addresses.is_fit(join.url, transaction.settings.url):
        raise Rejection("not_allowed", addresses.RULE)
    if len(others := members_but(transaction, name)) >= MOST_PEERS:
        raise Rejection("not_allowed", f"A hub has at most {MOST_PEERS} members.")
    peer = (same or Peer(name, keys)).replace(keys=keys, url=join.url, joined_at=transaction.now, removed_by=None)
    transaction.also(lambda batch: batch.spend_code(code))
    transaction.also(lambda batch: batch.put_peer(peer))
    transaction.note(peer.subject, Audit("peer_joined", reason=fingerprint(peer.first_key)))
    introduce(transaction, identity, [*others, peer])


def members_but(transaction: Transaction, name: str) -> list[Peer]:
    return [peer for peer in transaction.store.peers.all() if peer.url and not peer.removed_by and peer.name != name]


def introduce(transaction: Transaction, identity: Identity, members: Sequence[Peer]) -> None:
    """Sends each member the list of all. Read `identity` before `members`, since its version orders such changes."""
    introduction = Introduction(tuple(Member(peer.name, peer.first_key) for peer in members), identity.serial + 1)
    transaction.also(lambda batch: batch.put_identity(identity.replace(serial=introduction.serial)))
    for peer in members:
        transaction.send(Send(peer.name, introduction))


def relay(arrival: Arrival, signed: Signed) -> None:
    transaction, sender, to = arrival.transaction, arrival.sender, signed.claims.aud
    federation, recipient = transaction.settings.federation, transaction.store.peers.present(to)
    if not (federation.hub and recipient and federation.has_route(sender.name, to)):
        raise Rejection("no_route", f"{federation.name} has no route from {sender.name} to {to}.")
    if not signed.is_for(to, recipient.first_key):
        raise Rejection("key_mismatch", f"{federation.name} knows {to} by another key.")
    relayed = Relayed(signed.text, sender.name, sender.first_key, arrival.identity.serial)
    transaction.send(Send(to, relayed, signed.claims.about))


def objection_to(peers: Peers, peer_message: peer_messages.PeerMessage, recipient: Peer) -> Objection | None:
    """Checks a waiting message, whose sender may have been removed, or whose recipient's name may have passed on."""
    relayed = msgspec.convert(peer_message.body, Relayed)
    if not peers.is_present(relayed.sender, relayed.first_key):
        return Objection("removed", f"{relayed.sender} has been removed from the hub.")
    if not signatures.read(relayed.letter).is_for(recipient.name, recipient.first_key):
        return Objection("key_mismatch", f"The hub now knows {recipient.name} by another key.")
    return None


def _not_from_our_hub(arrival: Arrival, _: Relayed | Returned) -> None:
    raise Rejection("not_allowed", f"{arrival.sender.name} is not the hub of {arrival.identity.name}.")


def _return(failure: Undelivered, relayed: Relayed) -> None:
    if failure.transaction.store.peers.is_present(relayed.sender, relayed.first_key):
        about = signatures.read(relayed.letter).claims.about
        failure.transaction.send(Send(relayed.sender, Returned(relayed.letter, failure.objection), about))


KINDS = (Kind(Relayed, _not_from_our_hub, _return), Kind(Returned, _not_from_our_hub))
