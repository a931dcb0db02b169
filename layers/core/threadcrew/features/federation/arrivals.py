"""What a capability provides for each kind of letter."""

from collections.abc import Callable
from typing import Any, NamedTuple

from threadcrew.deployment import Deployment
from threadcrew.domain.federation.peer_messages import Body, Objection
from threadcrew.domain.federation.peers import Identity, Peer
from threadcrew.store import Store
from threadcrew.tasks.transaction import Transaction


class Arrival(NamedTuple):
    """A letter for us, new and authentic. Its sender can speak for nobody but itself and its own people."""

    deployment: Deployment
    transaction: Transaction
    identity: Identity
    sender: Peer

    @property
    def is_from_our_hub(self) -> bool:
        return self.sender.name == self.identity.hub


class Failure(NamedTuple):
    """A letter of ours that will not be tried again. An earlier try may have arrived, and its response been lost."""

    transaction: Transaction
    to: str
    objection: Objection


class Kind(NamedTuple):
    """Each function may run several times, so it must act only through its transaction."""

    body: type[Body]
    receive: Callable[[Arrival, Any], None]
    """May raise `Rejection`, and then nothing is written."""
    undeliverable: Callable[[Failure, Any], None] = lambda *_: None
    before_sending: Callable[[Store, str, Any], Body | None] | None = None
    """Asked before each try, with the recipient. None takes the letter out of the outbox unsent."""
    is_withdrawal: Callable[[Any], bool] = lambda _: False
    """Whether a letter only takes back what we have offered. No other leaves while federation is off."""
