"""Sends peer messages from the outbox. Each stays there, and due, until the other side has stored it."""

import secrets
from functools import partial

import msgspec

from threadcrew.deployment import Deployment
from threadcrew.domain.federation import peer_messages
from threadcrew.domain.federation.peer_messages import Hello, Objection, PeerMessage, Relayed, Returned, Send
from threadcrew.domain.federation.peers import subject_of
from threadcrew.domain.task.effects import FlushPeerOutbox
from threadcrew.features.federation import delays, hub, message_kinds, signatures, transport
from threadcrew.features.federation.arrivals import Undelivered
from threadcrew.log import log
from threadcrew.tasks.commits import commit
from threadcrew.tasks.transaction import Transaction

_FLUSH_S = 50
"""The sweeper starts the next flush after a minute. Two that overlap only send some messages twice."""


def send(deployment: Deployment, post: transport.HttpPost, signal: FlushPeerOutbox) -> None:
    sender = _Sender(deployment, post)
    if not signal.letter:
        sender.flush(signal.peer)
    elif message := deployment.store.peers.outgoing(signal.peer, signal.letter):
        sender.settle(message, sender.attempt(message))


class _Sender:
    def __init__(self, deployment: Deployment, post: transport.HttpPost) -> None:
        self._deployment, self._carry = deployment, post
        self._peers, self._clock = deployment.store.peers, deployment.clock

    def flush(self, name: str) -> None:
        """Sends the oldest first. An outage costs two requests, and no message or sender blocks the others."""
        until, is_gone = self._clock() + _FLUSH_S, self._peers.present(name) is None
        throttled: set[str] = set()
        fault = None
        for message in self._peers.outbox(name):
            if self._clock() > until:
                break
            if message.rate_key in throttled or (message.not_before > self._clock() and not is_gone):
                continue
            try:
                if not self._send_and_continue(message, throttled):
                    break
            except Exception as error:
                fault = error
        if fault:
            raise fault

    def attempt(self, message: PeerMessage) -> Objection | None:
        peers, now = self._peers, self._clock()
        identity, recipient = peers.identity(), peers.present(message.to)
        if identity is None or recipient is None:
            return Objection("no_route", f"{message.to} is not, or no longer, a peer.")
        if (next_hop := recipient if recipient.url else peers.present(identity.hub)) is None:
            return Objection("no_route", f"{identity.name} has left the hub through which it reached {message.to}.")
        is_on = self._deployment.settings.federation.name or self._deployment.store.settings().federation.name
        if not (is_on or message_kinds.is_withdrawal(message)):
            return Objection("no_route", f"{identity.name} has turned federation off.")
        if message.kind == Relayed.kind() and (objection := hub.objection_to(peers, message, recipient)):
            return objection
        if now > message.created_at + peer_messages.MESSAGE_LASTS_S:
            days = peer_messages.MESSAGE_LASTS_S // 86400
            return Objection("expired", f"{next_hop.name} has not taken the message in {days} days.")
        if (current := message_kinds.before_sending(self._deployment.store, message)) is None:
            return None
        key = self._deployment.secret_store.signing_key(identity)
        signed = signatures.sign(current, identity, key, recipient.first_key, now)
        if len(signed) > peer_messages.LARGEST_PEER_MESSAGE and message.kind not in (Relayed.kind(), Returned.kind()):
            return Objection("too_large", f"A message has at most {peer_messages.LARGEST_PEER_MESSAGE:,} bytes.")
        return transport.hand_over(self._carry, next_hop.url, signed)

    def settle(self, message: PeerMessage, objection: Objection | None, *, is_at_fault: bool = False) -> None:
        _, signals = commit(self._deployment, partial(_settle, message, objection, is_at_fault))
        self._deployment.send(signal for signal in signals if not isinstance(signal, FlushPeerOutbox))
        for signal in signals:
            if isinstance(signal, FlushPeerOutbox):  # the platform worker cannot invoke itself
                send(self._deployment, self._carry, signal)

    def _send_and_continue(self, message: PeerMessage, throttled: set[str]) -> bool:
        objection = self.attempt(message)
        if objection is None or not objection.may_pass:
            self.settle(message, objection)
            return True
        if objection.cause == "too_often":
            self.settle(message, objection)
            throttled.add(message.rate_key)
            return self._deployment.settings.federation.hub  # all of a member's messages count against one rate
        is_up = self._is_reachable(message.to)
        self.settle(message, objection, is_at_fault=is_up)
        return is_up

    def _is_reachable(self, name: str) -> bool:
        """Pings the next hop, to tell an outage from a message that it cannot process."""
        identity = self._peers.identity()
        assert identity
        hello = PeerMessage.of(Send(identity.hub or name, Hello()), secrets.token_hex(16), self._clock())
        return self.attempt(hello) is None


def _settle(tried: PeerMessage, objection: Objection | None, is_at_fault: bool, transaction: Transaction) -> None:
    message = transaction.store.peers.outgoing(tried.to, tried.id)
    if message is None:  # another platform worker has had it too
        return
    delays.after_try(transaction, message, objection)
    subject, tries = subject_of(message.to), message.failures + 1
    if objection and objection.may_pass:
        log.warning("peer message delayed", peer=message.to, cause=objection.cause, tries=tries)
        delayed = message.replace(failures=tries, delay=objection)
        delayed = delayed.after_own_failure(transaction.now) if is_at_fault else delayed
        transaction.also(lambda batch: batch.put_outgoing(delayed))
        if message.about and not message.failures:
            transaction.note(subject, peer_messages.audit_of("delayed", message.kind, message.about, tries, objection))
        return
    transaction.also(lambda batch: batch.delete_outgoing(message))
    if objection:
        body = msgspec.Raw(msgspec.json.encode(message.body))
        message_kinds.give_up(Undelivered(transaction, message.to, objection), message.kind, body, message.about, tries)
    elif message.about:
        transaction.note(subject, peer_messages.audit_of("sent", message.kind, message.about, tries))
