"""The handlers that each kind of peer message has, and what they are given."""

from collections.abc import Callable
from typing import Any, NamedTuple

from threadcrew.deployment import Deployment
from threadcrew.domain.federation.peer_messages import Body, Objection
from threadcrew.domain.federation.peers import Identity, Peer
from threadcrew.store import Store
from threadcrew.tasks.transaction import Transaction


class Arrival(NamedTuple):
    """A new, authentic message for us. Its sender can speak only for itself and its own people."""

    deployment: Deployment
    transaction: Transaction
    identity: Identity
    sender: Peer

    @property
    def is_from_our_hub(self) -> bool:
        return self.sender.name == self.identity.hub


class Undelivered(NamedTuple):
    """A message of ours that is given up. An earlier try may have arrived, and its response been lost."""

    transaction: Transaction
    to: str
    objection: Objection


class Kind(NamedTuple):
    """The handlers of one kind of message. Each may run several times, so it acts only through its transaction."""

    body: type[Body]
    receive: Callable[[Arrival, Any], None]
    """May raise `Rejection`, and then nothing is written."""
    undeliverable: Callable[[Undelivered, Any], None] = lambda *_: None
    before_sending: Callable[[Store, str, Any], Body | None] | None = None
    """Called before each try, with the recipient. Returning None drops the message unsent."""
    is_withdrawal: Callable[[Any], bool] = lambda _: False
    """Whether a message only withdraws our offers. No other is sent while federation is off."""
