"""A request from another deployment. It is accepted only once all that follows from it is stored."""

from collections.abc import Mapping
from functools import partial
from http import HTTPStatus
from typing import Any

import msgspec

from threadcrew.deployment import Deployment
from threadcrew.domain.federation import peer_messages
from threadcrew.domain.federation.peer_messages import Join, Objection, Rejection, Relayed, Returned, audit_of
from threadcrew.domain.federation.peers import Identity, Peer
from threadcrew.domain.settings import PeerRules
from threadcrew.features.federation import hub, introductions, message_kinds, signatures
from threadcrew.features.federation.arrivals import Arrival, Undelivered
from threadcrew.features.federation.signatures import Signed
from threadcrew.http_events import raw_body
from threadcrew.log import log
from threadcrew.store import DuplicateWrite
from threadcrew.tasks.commits import commit, commit_and_send
from threadcrew.tasks.transaction import Transaction

_STATUSES = {
    "malformed": HTTPStatus.BAD_REQUEST,
    "too_large": HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    "too_often": HTTPStatus.TOO_MANY_REQUESTS,
    **dict.fromkeys(("unknown_sender", "bad_signature", "old_key", "revoked_key"), HTTPStatus.UNAUTHORIZED),
    **dict.fromkeys(("stale", "expired"), HTTPStatus.UNAUTHORIZED),
    **dict.fromkeys(("unknown_version", "unknown_capability"), HTTPStatus.UNPROCESSABLE_ENTITY),
}
_HUB_CONTROL_RULES = PeerRules(request_bytes=peer_messages.LARGEST_REQUEST)
"""The owner's limits on the hub as a peer must not delay news of a removal or of a failed message."""


def handle_request(deployment: Deployment, event: Mapping[str, Any]) -> dict[str, Any]:
    """Takes and gives API Gateway's form of a request."""
    try:
        status, body = handle(deployment, raw_body(event))
    except Exception:  # Lambda's own report would have the exception's message, which may quote the request
        log.exception("peer message not stored")
        status, body = HTTPStatus.SERVICE_UNAVAILABLE, "{}"
    return {"statusCode": int(status), "headers": {"content-type": "application/json"}, "body": body}


def handle(deployment: Deployment, request: bytes) -> tuple[int, str]:
    """Handles a peer message idempotently: a duplicate gets the same response, and does nothing."""
    try:
        if len(request) > peer_messages.LARGEST_REQUEST:
            raise Rejection("too_large", f"A request has at most {peer_messages.LARGEST_REQUEST:,} bytes.")
        objection = _Reception(deployment, signatures.read(request.decode("latin-1"))).take()
    except Rejection as rejection:
        objection = rejection.objection
    if objection is None:
        return HTTPStatus.ACCEPTED, "{}"
    log.warning("peer message refused", cause=objection.cause)
    return _STATUSES.get(objection.cause, HTTPStatus.FORBIDDEN), msgspec.json.encode(objection).decode()


class _Reception:
    def __init__(self, deployment: Deployment, signed: Signed) -> None:
        self._deployment = deployment
        self._request = signed
        self._authentic: tuple[Peer, Signed] | None = None
        """The innermost message whose signature is valid, with its sender."""

    def take(self) -> Objection | None:
        if not self._deployment.settings.federation.name or self._request.kind == Join.kind():
            self._deployment.refresh()  # the owner may have applied the setting a moment ago
        try:
            return self._accept_or_refuse()
        except DuplicateWrite:
            assert self._authentic, "nothing is claimed for a stranger"
            sender, signed = self._authentic
            log.info("duplicate peer message", peer=sender.name)
            disposition = self._deployment.store.peers.disposition(sender.name, signed.claims.jti)
            return disposition.objection if disposition else None

    def _accept_or_refuse(self) -> Objection | None:
        try:
            commit_and_send(self._deployment, self._accept)
        except Rejection as rejection:
            if self._authentic is None:  # a stranger cannot make us write
                raise
            return commit(self._deployment, partial(_refuse, *self._authentic, rejection.objection))[0]
        return None

    def _accept(self, transaction: Transaction) -> None:
        self._authentic = None
        signed, identity = self._request, transaction.store.peers.identity()
        if identity is None or identity.name != transaction.settings.federation.name:
            raise Rejection("no_route", "This deployment has no peers.")
        if signed.kind == Join.kind():
            _check_is_recent(signed, transaction.now)
            return hub.admit(transaction, identity, signed, message_kinds.decoded(signed.claims.body, Join))
        sender = self._direct_sender(transaction, signed)
        if (signed.kind, sender.name, signed.claims.aud) == (Relayed.kind(), identity.hub, identity.name):
            relayed = message_kinds.decoded(signed.claims.body, Relayed)
            signed = signatures.read(relayed.letter)
            sender = self._relayed_sender(transaction, identity, relayed, signed)
        arrival = Arrival(self._deployment, transaction, identity, sender)
        _admit(arrival, signed)
        return _act_on(arrival, signed)

    def _direct_sender(self, transaction: Transaction, signed: Signed) -> Peer:
        """Authenticates a direct sender. It signs each try afresh, so `old_key` and `stale` are retryable."""
        known = transaction.store.peers.get(signed.claims.iss)
        if known is None or not known.url:
            raise Rejection("unknown_sender", f"{signed.claims.iss} is not registered here.")
        sender = self._authenticated(transaction, known, signed)
        if signatures.superseded_at(signed, sender.keys) is not None:
            raise Rejection("old_key", f"{sender.name} has replaced the key that signed this message.")
        _check_is_recent(signed, transaction.now)
        return sender

    def _relayed_sender(self, transaction: Transaction, identity: Identity, relayed: Relayed, signed: Signed) -> Peer:
        """Authenticates a relayed sender. The hub cannot sign the message afresh, so these refusals are final."""
        claims, now = signed.claims, transaction.now
        is_between_others = relayed.sender not in (identity.name, identity.hub)
        if (claims.iss, claims.aud) != (relayed.sender, identity.name) or not is_between_others:
            raise Rejection("no_route", "The message is not from the peer that the hub names, or not for us.")
        sender = self._authenticated(transaction, introductions.vouched_for(transaction, identity, relayed), signed)
        superseded_at = signatures.superseded_at(signed, sender.keys)
        # A platform worker may still sign with the old key just after a rotation.
        if superseded_at is not None and claims.iat > superseded_at + peer_messages.CLOCK_SKEW_S:
            raise Rejection("revoked_key", f"{sender.name} had replaced the key that signed this message.")
        skew_s = 2 * peer_messages.CLOCK_SKEW_S
        if not now - peer_messages.MESSAGE_LASTS_S - skew_s <= claims.iat <= now + skew_s:
            raise Rejection("expired", "The message is too old, or from the future.")
        return sender

    def _authenticated(self, transaction: Transaction, claimed: Peer, signed: Signed) -> Peer:
        peers, sender = transaction.store.peers, claimed.replace(keys=signatures.verify(signed, claimed.keys))
        self._authentic = sender, signed
        if peers.disposition(sender.name, signed.claims.jti):
            raise DuplicateWrite
        if sender.removed_by:
            raise Rejection("removed", f"{sender.name} has been removed from {transaction.settings.federation.name}.")
        sender = sender.having_stated(signed.claims.abilities, min(signed.claims.iat, transaction.now))
        if sender != peers.get(sender.name):
            transaction.also(lambda batch: batch.put_peer(sender))
        return sender


def _check_is_recent(signed: Signed, now: float) -> None:
    if abs(signed.claims.iat - now) > peer_messages.CLOCK_SKEW_S:
        raise Rejection("stale", "The message is too old, or one of our clocks is wrong.")


def _admit(arrival: Arrival, signed: Signed) -> None:
    transaction, name = arrival.transaction, arrival.sender.name
    meter, rules = name, transaction.settings.federation.rules_for(name)
    if arrival.is_from_our_hub and signed.kind in peer_messages.HUB_CONTROL:
        meter, rules = f"{name}/words", _HUB_CONTROL_RULES
    if len(signed.text) > rules.request_bytes:
        raise Rejection("too_large", f"A message from {name} has at most {rules.request_bytes:,} bytes.")
    if not _counted(transaction, meter, rules):
        raise Rejection("too_often", f"{name} may send {rules.requests_per_minute:,} messages a minute.")
    transaction.also(lambda batch: batch.see_peer_message(name, signed.claims.jti))


def _act_on(arrival: Arrival, signed: Signed) -> None:
    identity, claims = arrival.identity, signed.claims
    is_ours = claims.aud == identity.name
    if claims.about:
        event = audit_of("received" if is_ours else "relayed", signed.kind, claims.about, claims.tries)
        arrival.transaction.note(arrival.sender.subject, event)
    if not is_ours:
        hub.relay(arrival, signed)
    elif not signed.is_for(identity.name, identity.first_key):
        raise Rejection("key_mismatch", f"The message is for another deployment named {identity.name}.")
    elif signed.kind == Returned.kind() and arrival.is_from_our_hub:
        _receive_returned(arrival, message_kinds.decoded(claims.body, Returned))
    else:
        kind = message_kinds.named(signed.kind)
        kind.receive(arrival, message_kinds.decoded(claims.body, kind.body))


def _receive_returned(arrival: Arrival, returned: Returned) -> None:
    """Takes back a message from the hub, which can return only what we signed, and each message once."""
    transaction, own = arrival.transaction, signatures.read(returned.letter)
    signatures.verify(own, arrival.identity.keys)
    claims = own.claims
    if claims.iss != arrival.identity.name or claims.iat < transaction.now - peer_messages.OLDEST_RETURN_S:
        raise Rejection("not_allowed", "We have sent no such message lately.")
    transaction.also(lambda batch: batch.see_peer_message(claims.iss, claims.jti))
    failure = Undelivered(transaction, claims.aud, returned.objection)
    message_kinds.give_up(failure, own.kind, claims.body, claims.about, claims.tries)


def _refuse(sender: Peer, signed: Signed, objection: Objection, transaction: Transaction) -> Objection:
    """Records a refusal. A final one is stored, so no late copy is accepted after its sender has given up.

    Refusals have a count of their own, or whoever has an old key could use up the rate of the new one.
    """
    claims, rules = signed.claims, transaction.settings.federation.rules_for(sender.name)
    if not _counted(transaction, f"{sender.name if sender.version else ''}/refused", rules):
        waiting = Objection("too_often", f"Too many messages from {sender.name} have been refused in the last minute.")
        return objection if objection.may_pass else waiting
    transaction.note(sender.subject, audit_of("refused", signed.kind, claims.about, claims.tries, objection))
    if not objection.may_pass:
        transaction.also(lambda batch: batch.see_peer_message(sender.name, claims.jti, objection))
    return objection


def _counted(transaction: Transaction, meter: str, rules: PeerRules) -> bool:
    """Counts a request against the rate limit. Returns False if that is reached."""
    limit = rules.requests_per_minute
    if has_capacity := transaction.store.peers.requests(meter, transaction.now - 60, limit) < limit:
        transaction.also(lambda batch: batch.count_peer_message(meter))
    return has_capacity
