"""A chat to which its platform gives a new id, as Telegram does when a group becomes a supergroup.

Our records go on using the chat's first id, and the adapter translates in both directions.
"""

from typing import Protocol

from threadcrew.domain.messages.message import Message
from threadcrew.platforms.contract import Lookups, Outbound, RateLimited, Refused
from threadcrew.platforms.events import Amended, Moved


class ChatMoves(Protocol):
    def can_move(self, chat: str) -> bool: ...

    def can_be_new(self, chat: str) -> bool:
        """Whether a chat can have moved to this id."""

    def destination(self, chat: str, within_s: float) -> str | None:
        """Ask the platform for the chat's new id, if it has one. Raises if the platform does not say."""

    def readdressed(self, message: Message, first_id: str) -> Message:
        """Return a message from a moved chat with the address and message ids that our records use."""

    def readdressed_edit(self, edit: Amended, first_id: str) -> Amended: ...

    def lookups(self, move: Moved) -> Lookups: ...

    def outbound(self, move: Moved) -> Outbound: ...


class ChatMoved(RateLimited):
    """Nothing was sent, because the chat has a new id. The call can be repeated once the move is recorded."""

    def __init__(self, new_id: str) -> None:
        super().__init__(1)
        self.new_id = new_id


class LeftBehind(Refused):
    """A message from before its chat moved can no longer be changed."""
