"""Hands an undeliverable peer message back to the capability that wrote it."""

from contextlib import suppress

import msgspec

from threadcrew.domain.federation.peer_messages import OLDEST_RETURN_S, Rejection, Returned, audit_of
from threadcrew.domain.federation.peers import subject_of
from threadcrew.features.federation import message_kinds, signatures
from threadcrew.features.federation.arrivals import Arrival, Undelivered


def give_up(failure: Undelivered, name: str, body: msgspec.Raw, about: str, tries: int) -> None:
    audit = audit_of("undeliverable", name, about, tries, failure.objection)
    failure.transaction.note(subject_of(failure.to), audit)
    with suppress(Rejection):  # a later release has written it, before a rollback
        kind = message_kinds.named(name)
        kind.undeliverable(failure, message_kinds.decoded(body, kind.body))


def receive_returned(arrival: Arrival, returned: Returned) -> None:
    """Takes back a message from the hub, which can return only what we signed, and each message once."""
    transaction, own = arrival.transaction, signatures.read(returned.letter)
    signatures.verify(own, arrival.identity.keys)
    claims = own.claims
    if claims.iss != arrival.identity.name or claims.iat < transaction.now - OLDEST_RETURN_S:
        raise Rejection("not_allowed", "We have sent no such message lately.")
    transaction.also(lambda batch: batch.see_peer_message(claims.iss, claims.jti))
    give_up(Undelivered(transaction, claims.aud, returned.objection), own.kind, claims.body, claims.about, claims.tries)
