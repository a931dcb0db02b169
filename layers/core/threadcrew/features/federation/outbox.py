"""The courier takes letters out of the outbox. One stays there, and due, until the other side has stored it."""

import secrets
from functools import partial

import msgspec

from threadcrew.deployment import Deployment
from threadcrew.domain.federation.peer_messages import (
    LARGEST_LETTER,
    LETTER_LASTS_S,
    Hello,
    Letter,
    Objection,
    Relayed,
    Returned,
    Send,
)
from threadcrew.domain.federation.peers import subject_of
from threadcrew.domain.task.effects import Mail
from threadcrew.features.federation import audit_events, failures, hub, message_kinds, signatures, transport
from threadcrew.features.federation.arrivals import Failure
from threadcrew.log import log
from threadcrew.tasks.commits import commit
from threadcrew.tasks.transaction import Transaction

_ROUND_S = 50
"""The sweeper starts the next after a minute. Two that overlap only send some letters twice."""


def send(deployment: Deployment, carry: transport.Carry, mail: Mail) -> None:
    courier = _Courier(deployment, carry)
    if not mail.letter:
        courier.make_round(mail.peer)
    elif letter := deployment.store.peers.letter(mail.peer, mail.letter):
        courier.settle(letter, courier.attempt(letter))


class _Courier:
    def __init__(self, deployment: Deployment, carry: transport.Carry) -> None:
        self._deployment, self._carry = deployment, carry
        self._peers, self._clock = deployment.store.peers, deployment.clock

    def make_round(self, name: str) -> None:
        """Oldest first. An outage costs two requests, and neither one letter nor one sender holds up the others."""
        until, is_gone = self._clock() + _ROUND_S, self._peers.present(name) is None
        full: set[str] = set()
        fault = None
        for letter in self._peers.letters(name):
            if self._clock() > until:
                break
            if letter.lane in full or (letter.not_before > self._clock() and not is_gone):
                continue
            try:
                if not self._goes_on_after(letter, full):
                    break
            except Exception as error:
                fault = error
        if fault:
            raise fault

    def attempt(self, letter: Letter) -> Objection | None:
        peers, now = self._peers, self._clock()
        identity, recipient = peers.identity(), peers.present(letter.to)
        if identity is None or recipient is None:
            return Objection("no_route", f"{letter.to} is not, or no longer, a peer.")
        if (first_stop := recipient if recipient.url else peers.present(identity.hub)) is None:
            return Objection("no_route", f"{identity.name} has left the hub through which it reached {letter.to}.")
        is_on = self._deployment.settings.federation.name or self._deployment.store.settings().federation.name
        if not (is_on or message_kinds.is_withdrawal(letter)):
            return Objection("no_route", f"{identity.name} has turned federation off.")
        if letter.kind == Relayed.kind() and (objection := hub.objection_to(peers, letter, recipient)):
            return objection
        if now > letter.created_at + LETTER_LASTS_S:
            days = LETTER_LASTS_S // 86400
            return Objection("expired", f"{first_stop.name} has not taken the letter in {days} days.")
        if (current := message_kinds.as_it_may_leave(self._deployment.store, letter)) is None:
            return None
        key = self._deployment.vault.signing_key(identity)
        signed = signatures.sign(current, identity, key, recipient.first_key, now)
        if len(signed) > LARGEST_LETTER and letter.kind not in (Relayed.kind(), Returned.kind()):
            return Objection("too_large", f"A letter has at most {LARGEST_LETTER:,} bytes.")
        return transport.hand_over(self._carry, first_stop.url, signed)

    def settle(self, letter: Letter, objection: Objection | None, *, is_at_fault: bool = False) -> None:
        _, signals = commit(self._deployment, partial(_settle, letter, objection, is_at_fault))
        self._deployment.send(signal for signal in signals if not isinstance(signal, Mail))
        for mail in (signal for signal in signals if isinstance(signal, Mail)):  # the courier cannot call itself
            send(self._deployment, self._carry, mail)

    def _goes_on_after(self, letter: Letter, full: set[str]) -> bool:
        objection = self.attempt(letter)
        if objection is None or not objection.may_pass:
            self.settle(letter, objection)
            return True
        if objection.cause == "too_often":
            self.settle(letter, objection)
            full.add(letter.lane)
            return self._deployment.settings.federation.hub  # all of a member's letters count against one rate
        is_up = self._takes_a_hello(letter.to)
        self.settle(letter, objection, is_at_fault=is_up)
        return is_up

    def _takes_a_hello(self, name: str) -> bool:
        """That tells an outage at the first stop from a letter that it cannot digest."""
        identity = self._peers.identity()
        assert identity
        hello = Letter.of(Send(identity.hub or name, Hello()), secrets.token_hex(16), self._clock())
        return self.attempt(hello) is None


def _settle(tried: Letter, objection: Objection | None, is_at_fault: bool, transaction: Transaction) -> None:
    letter = transaction.store.peers.letter(tried.to, tried.id)
    if letter is None:  # another courier has had it too
        return
    subject, tries = subject_of(letter.to), letter.failures + 1
    if objection and objection.may_pass:
        log.warning("letter delayed", peer=letter.to, cause=objection.cause, tries=tries)
        delayed = letter.but(failures=tries, delay=objection)
        delayed = delayed.blamed(transaction.now) if is_at_fault else delayed
        transaction.also(lambda batch: batch.put_outgoing(delayed))
        if letter.about and not letter.failures:
            transaction.note(subject, audit_events.of_letter("delayed", letter.kind, letter.about, tries, objection))
        return
    transaction.also(lambda batch: batch.delete_outgoing(letter))
    if objection:
        body = msgspec.Raw(msgspec.json.encode(letter.body))
        failures.give_up(Failure(transaction, letter.to, objection), letter.kind, body, letter.about, tries)
    elif letter.about:
        transaction.note(subject, audit_events.of_letter("sent", letter.kind, letter.about, tries))
