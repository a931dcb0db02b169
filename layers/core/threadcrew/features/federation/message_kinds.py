"""Every kind of peer message that we understand."""

from contextlib import suppress
from typing import TypeVar

import msgspec

from threadcrew.domain.federation import call_messages as wire
from threadcrew.domain.federation.peer_messages import Body, PeerMessage, Rejection, audit_of
from threadcrew.domain.federation.peers import subject_of
from threadcrew.features.federation import delays, directory, hub, incoming_calls, introductions, peer_calls, room_kinds
from threadcrew.features.federation.arrivals import Kind, Undelivered
from threadcrew.store import Store

B = TypeVar("B", bound=Body)

_CALLS = (
    Kind(wire.Begin, incoming_calls.begin, peer_calls.undeliverable),
    Kind(wire.Retry, incoming_calls.begin, peer_calls.undeliverable),
    Kind(wire.Stop, incoming_calls.stop),
    Kind(wire.Started, peer_calls.started),
    Kind(wire.Answered, peer_calls.ended, incoming_calls.undeliverable),
    Kind(wire.Refused, peer_calls.ended),
    Kind(wire.Failed, peer_calls.ended),
    Kind(wire.TimedOut, peer_calls.ended),
)
_ALL = (*_CALLS, *delays.KINDS, *directory.KINDS, *hub.KINDS, *introductions.KINDS, *room_kinds.KINDS)
_KINDS = {kind.body.kind(): kind for kind in _ALL}


def named(name: str) -> Kind:
    if name not in _KINDS:
        known = ", ".join(sorted({each.partition(".")[0] for each in _KINDS}))
        raise Rejection("unknown_capability", f"We do not understand {name}. Our capabilities are: {known}.")
    return _KINDS[name]


def before_sending(store: Store, peer_message: PeerMessage) -> PeerMessage | None:
    if (kind := _KINDS.get(peer_message.kind)) is None or kind.before_sending is None:
        return peer_message
    body = kind.before_sending(store, peer_message.to, msgspec.convert(peer_message.body, kind.body))
    return peer_message.replace(body=msgspec.to_builtins(body)) if body else None


def is_withdrawal(peer_message: PeerMessage) -> bool:
    kind = _KINDS.get(peer_message.kind)
    return kind is not None and kind.is_withdrawal(msgspec.convert(peer_message.body, kind.body))


def decoded(body: msgspec.Raw, kind: type[B]) -> B:
    try:
        return msgspec.json.decode(body, type=kind)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise Rejection("malformed", f"This is no {kind.kind()}: {error!s:.200}") from None


def give_up(failure: Undelivered, name: str, body: msgspec.Raw, about: str, tries: int) -> None:
    """Hands a peer message of ours that will not be tried again back to the capability that wrote it."""
    audit = audit_of("undeliverable", name, about, tries, failure.objection)
    failure.transaction.note(subject_of(failure.to), audit)
    with suppress(Rejection):  # a later release has written it, before a rollback
        kind = named(name)
        kind.undeliverable(failure, decoded(body, kind.body))
