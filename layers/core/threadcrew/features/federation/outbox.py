"""The platform worker takes letters out of the outbox. One stays there, and due, until the other side has stored it."""

import secrets
from functools import partial

import msgspec

from threadcrew.deployment import Deployment
from threadcrew.domain.federation.peer_messages import (
    LARGEST_PEER_MESSAGE,
    MESSAGE_LASTS_S,
    Hello,
    Objection,
    PeerMessage,
    Relayed,
    Returned,
    Send,
)
from threadcrew.domain.federation.peers import subject_of
from threadcrew.domain.task.effects import FlushPeerOutbox
from threadcrew.features.federation import audit_events, failures, hub, message_kinds, signatures, transport
from threadcrew.features.federation.arrivals import Failure
from threadcrew.log import log
from threadcrew.tasks.commits import commit
from threadcrew.tasks.transaction import Transaction

_ROUND_S = 50
"""The sweeper starts the next after a minute. Two that overlap only send some letters twice."""


def send(deployment: Deployment, carry: transport.Carry, mail: FlushPeerOutbox) -> None:
    sender = _Sender(deployment, carry)
    if not mail.letter:
        sender.make_round(mail.peer)
    elif peer_message := deployment.store.peers.letter(mail.peer, mail.letter):
        sender.settle(peer_message, sender.attempt(peer_message))


class _Sender:
    def __init__(self, deployment: Deployment, carry: transport.Carry) -> None:
        self._deployment, self._carry = deployment, carry
        self._peers, self._clock = deployment.store.peers, deployment.clock

    def make_round(self, name: str) -> None:
        """Oldest first. An outage costs two requests, and neither one letter nor one sender holds up the others."""
        until, is_gone = self._clock() + _ROUND_S, self._peers.present(name) is None
        full: set[str] = set()
        fault = None
        for peer_message in self._peers.letters(name):
            if self._clock() > until:
                break
            if peer_message.lane in full or (peer_message.not_before > self._clock() and not is_gone):
                continue
            try:
                if not self._goes_on_after(peer_message, full):
                    break
            except Exception as error:
                fault = error
        if fault:
            raise fault

    def attempt(self, peer_message: PeerMessage) -> Objection | None:
        peers, now = self._peers, self._clock()
        identity, recipient = peers.identity(), peers.present(peer_message.to)
        if identity is None or recipient is None:
            return Objection("no_route", f"{peer_message.to} is not, or no longer, a peer.")
        if (first_stop := recipient if recipient.url else peers.present(identity.hub)) is None:
            return Objection(
                "no_route", f"{identity.name} has left the hub through which it reached {peer_message.to}."
            )
        is_on = self._deployment.settings.federation.name or self._deployment.store.settings().federation.name
        if not (is_on or message_kinds.is_withdrawal(peer_message)):
            return Objection("no_route", f"{identity.name} has turned federation off.")
        if peer_message.kind == Relayed.kind() and (objection := hub.objection_to(peers, peer_message, recipient)):
            return objection
        if now > peer_message.created_at + MESSAGE_LASTS_S:
            days = MESSAGE_LASTS_S // 86400
            return Objection("expired", f"{first_stop.name} has not taken the letter in {days} days.")
        if (current := message_kinds.as_it_may_leave(self._deployment.store, peer_message)) is None:
            return None
        key = self._deployment.secret_store.signing_key(identity)
        signed = signatures.sign(current, identity, key, recipient.first_key, now)
        if len(signed) > LARGEST_PEER_MESSAGE and peer_message.kind not in (Relayed.kind(), Returned.kind()):
            return Objection("too_large", f"A letter has at most {LARGEST_PEER_MESSAGE:,} bytes.")
        return transport.hand_over(self._carry, first_stop.url, signed)

    def settle(self, peer_message: PeerMessage, objection: Objection | None, *, is_at_fault: bool = False) -> None:
        _, signals = commit(self._deployment, partial(_settle, peer_message, objection, is_at_fault))
        self._deployment.send(signal for signal in signals if not isinstance(signal, FlushPeerOutbox))
        for mail in (
            signal for signal in signals if isinstance(signal, FlushPeerOutbox)
        ):  # the platform worker cannot call itself
            send(self._deployment, self._carry, mail)

    def _goes_on_after(self, peer_message: PeerMessage, full: set[str]) -> bool:
        objection = self.attempt(peer_message)
        if objection is None or not objection.may_pass:
            self.settle(peer_message, objection)
            return True
        if objection.cause == "too_often":
            self.settle(peer_message, objection)
            full.add(peer_message.lane)
            return self._deployment.settings.federation.hub  # all of a member's letters count against one rate
        is_up = self._takes_a_hello(peer_message.to)
        self.settle(peer_message, objection, is_at_fault=is_up)
        return is_up

    def _takes_a_hello(self, name: str) -> bool:
        """That tells an outage at the first stop from a letter that it cannot digest."""
        identity = self._peers.identity()
        assert identity
        hello = PeerMessage.of(Send(identity.hub or name, Hello()), secrets.token_hex(16), self._clock())
        return self.attempt(hello) is None


def _settle(tried: PeerMessage, objection: Objection | None, is_at_fault: bool, transaction: Transaction) -> None:
    peer_message = transaction.store.peers.letter(tried.to, tried.id)
    if peer_message is None:  # another platform worker has had it too
        return
    subject, tries = subject_of(peer_message.to), peer_message.failures + 1
    if objection and objection.may_pass:
        log.warning("letter delayed", peer=peer_message.to, cause=objection.cause, tries=tries)
        delayed = peer_message.replace(failures=tries, delay=objection)
        delayed = delayed.blamed(transaction.now) if is_at_fault else delayed
        transaction.also(lambda batch: batch.put_outgoing(delayed))
        if peer_message.about and not peer_message.failures:
            transaction.note(
                subject,
                audit_events.of_peer_message("delayed", peer_message.kind, peer_message.about, tries, objection),
            )
        return
    transaction.also(lambda batch: batch.delete_outgoing(peer_message))
    if objection:
        body = msgspec.Raw(msgspec.json.encode(peer_message.body))
        failures.give_up(
            Failure(transaction, peer_message.to, objection), peer_message.kind, body, peer_message.about, tries
        )
    elif peer_message.about:
        transaction.note(subject, audit_events.of_peer_message("sent", peer_message.kind, peer_message.about, tries))
