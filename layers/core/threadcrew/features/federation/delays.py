"""Tells a thread as soon as its call is known to wait for a deployment that is down, and again when it has gone on.

A sender knows of its own next hop. A hub reports on the members behind it.
"""

import msgspec

from threadcrew.domain.federation import outgoing_calls
from threadcrew.domain.federation.call_messages import Begin, Retry
from threadcrew.domain.federation.calls import awaits_peer, open_call
from threadcrew.domain.federation.peer_messages import Delayed, Objection, PeerMessage, Rejection, Relayed, Send
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task import absences
from threadcrew.domain.task.effects import change
from threadcrew.features.federation import signatures
from threadcrew.features.federation.arrivals import Arrival, Kind
from threadcrew.tasks.transaction import Transaction

_AWAITED = (Begin.kind(), Retry.kind())


def after_try(transaction: Transaction, message: PeerMessage, objection: Objection | None) -> None:
    """Acts on a message's first failed try in an outage, and on its delivery after one."""
    was_down, is_down = (each is not None and each.cause == "unreachable" for each in (message.delay, objection))
    is_over = was_down and objection is None
    if not (is_over or (is_down and not was_down)):
        return
    peers = transaction.store.peers
    if message.kind in _AWAITED and (identity := peers.identity()):
        _tell(transaction, Delayed(message.to, message.about, is_over), identity.hub or message.to)
    elif message.kind == Relayed.kind():
        relayed = msgspec.convert(message.body, Relayed)
        sender, signed = peers.present(relayed.sender), signatures.read(relayed.letter)
        if signed.kind in _AWAITED and sender and sender.can("delays"):
            transaction.send(Send(sender.name, Delayed(message.to, signed.claims.about, is_over)))


def _reported(arrival: Arrival, delayed: Delayed) -> None:
    if not arrival.is_from_our_hub:
        raise Rejection("not_allowed", f"{arrival.sender.name} is not the hub of {arrival.identity.name}.")
    _tell(arrival.transaction, delayed, delayed.peer)


def _tell(transaction: Transaction, delayed: Delayed, down: str) -> None:
    """A report that comes after the peer's own word on the call is out of date, and is ignored."""
    task = transaction.task(outgoing_calls.task_of(delayed.about))
    if not (task and task.attempt and awaits_peer(task) and not task.attempt.claimed):
        return
    if (call := open_call(task)) is None or (call.peer, call.key) != (delayed.peer, delayed.about):
        return
    if delayed.is_over:
        transaction.apply(change(absences.end(task, down)))
        return
    key, minutes = "absence.peer" if down == call.peer else "absence.hub", absences.minutes_left(task, transaction.now)
    task, notices = absences.tell(task, down, phrase(key, bot=task.bot, peer=call.peer, hub=down, minutes=minutes))
    transaction.apply(change(task, *notices))


KINDS = (Kind(Delayed, _reported),)
