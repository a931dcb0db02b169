"""Asks Discord whether a message has been deleted, since the listener can miss that event."""

from threadcrew.domain.messages.message import Address
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms.discord import api
from threadcrew.platforms.http import harmless

_CALL_S = 3


class DiscordDeletions:
    def __init__(self, app: App, credentials: Credentials) -> None:
        self._credentials = credentials

    def is_deleted(self, address: Address, message_id: str) -> bool:
        """Check both the thread and its channel, where the thread's first message and the rest of its burst are."""
        return all(self._is_unknown(channel, message_id) for channel in (address.thread, address.room) if channel)

    def _is_unknown(self, channel: str, message_id: str) -> bool:
        """The body is not read, so a message that we cannot decode counts as present."""
        with harmless(api.UNKNOWN_MESSAGE):
            api.call(self._credentials, "GET", f"/channels/{channel}/messages/{message_id}", _CALL_S)
            return False
        return True


connect = DiscordDeletions
