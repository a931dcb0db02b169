"""Every kind of letter that we understand."""

from typing import TypeVar

import msgspec

from threadcrew.domain.federation.peer_messages import Body, PeerMessage, Rejection
from threadcrew.features.federation import call_kinds, directory, hub, introductions, room_kinds
from threadcrew.features.federation.arrivals import Kind
from threadcrew.store import Store

B = TypeVar("B", bound=Body)

_CAPABILITIES = (
    call_kinds,
    directory,
    hub,
    introductions,
    room_kinds,
)
_KINDS: dict[str, Kind] = {kind.body.kind(): kind for module in _CAPABILITIES for kind in module.KINDS}


def named(name: str) -> Kind:
    if name not in _KINDS:
        known = ", ".join(sorted({each.partition(".")[0] for each in _KINDS}))
        raise Rejection("unknown_capability", f"We do not understand {name}. Our capabilities are: {known}.")
    return _KINDS[name]


def as_it_may_leave(store: Store, peer_message: PeerMessage) -> PeerMessage | None:
    if (kind := _KINDS.get(peer_message.kind)) is None or kind.as_it_may_leave is None:
        return peer_message
    body = kind.as_it_may_leave(store, peer_message.to, msgspec.convert(peer_message.body, kind.body))
    return peer_message.replace(body=msgspec.to_builtins(body)) if body else None


def is_withdrawal(peer_message: PeerMessage) -> bool:
    kind = _KINDS.get(peer_message.kind)
    return kind is not None and kind.is_withdrawal(msgspec.convert(peer_message.body, kind.body))


def decoded(body: msgspec.Raw, kind: type[B]) -> B:
    try:
        return msgspec.json.decode(body, type=kind)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise Rejection("malformed", f"This is no {kind.kind()}: {error!s:.200}") from None
