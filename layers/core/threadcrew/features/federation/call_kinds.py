"""The capability to call a peer's bot. `calling.py` is the caller's end, and `serving.py` the home's."""

from threadcrew.domain.federation import call_messages as wire
from threadcrew.features.federation import incoming_calls, peer_calls
from threadcrew.features.federation.arrivals import Kind

KINDS = (
    Kind(wire.Begin, incoming_calls.begin, peer_calls.undeliverable),
    Kind(wire.Retry, incoming_calls.begin, peer_calls.undeliverable),
    Kind(wire.Stop, incoming_calls.stop),
    Kind(wire.Started, peer_calls.heard),
    Kind(wire.Answered, peer_calls.ended, incoming_calls.undeliverable),
    Kind(wire.Refused, peer_calls.ended),
    Kind(wire.Failed, peer_calls.ended),
    Kind(wire.TimedOut, peer_calls.ended),
)
