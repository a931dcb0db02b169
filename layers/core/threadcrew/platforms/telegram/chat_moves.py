"""A group that has become a supergroup, which has a new id and numbers its messages from 1 again."""

from typing import NamedTuple

from threadcrew.domain.messages.message import Address, Message
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms import http
from threadcrew.platforms.chat_moves import LeftBehind
from threadcrew.platforms.contract import Lookups, Outbound
from threadcrew.platforms.events import Amended, Moved
from threadcrew.platforms.telegram.lookups import Outcome, TelegramLookups

_SUPERGROUPS_BELOW = -(10**12)
_OFFSET = 10**10
"""Added to the ids of a moved chat's messages and topics. Telegram's have 31 bits, so ours sort after the group's."""


class Chat(NamedTuple):
    """Translates between the ids of our records and Telegram's."""

    id: str
    """The chat's current id at Telegram."""
    offset: int = 0

    @classmethod
    def of(cls, address: Address, move: Moved | None) -> "Chat":
        return cls(move.new, _OFFSET) if move and address.room == move.old else cls(address.room)

    def has(self, our_id: str) -> bool:
        return bool(our_id) and int(our_id) >= self.offset

    def our_id(self, their_id: int) -> str:
        return str(their_id + self.offset)

    def their_id(self, our_id: str) -> int:
        if not self.has(our_id):
            raise LeftBehind("it stayed in the old group")
        return int(our_id) - self.offset

    def topic(self, address: Address) -> int | None:
        return self.their_id(address.thread) if address.thread else None


class TelegramChatMoves:
    def __init__(self, app: App, credentials: Credentials) -> None:
        self._app, self._credentials = app, credentials

    def can_move(self, chat: str) -> bool:
        return _SUPERGROUPS_BELOW < _number(chat) < 0

    def can_be_new(self, chat: str) -> bool:
        """Accept any group's id, so that an announced move holds whatever the new id looks like."""
        return _number(chat) < 0

    def destination(self, chat: str, within_s: float) -> str | None:
        """Call the old group, whose error has the new id. A supergroup does not say what it was."""
        url = f"{self._credentials.api_url.rstrip('/')}/bot{self._credentials.token}/getChatMember"
        fields = {"chat_id": chat, "user_id": int(self._app.user_id)}
        outcome = http.request("POST", url, within_s, json=fields).json(Outcome)
        if outcome.error_code == 429:
            raise http.Unavailable(outcome.error_code)
        return str(new_id) if (new_id := outcome.parameters.migrate_to_chat_id) else None

    def readdressed(self, message: Message, first_id: str) -> Message:
        """Translate a message's ids. Its key stays: that holds the supergroup's id, and so is still unique."""
        id_ = _our_id(message.id)
        message = message.with_quotations(lambda quote: quote.replace(message_id=_our_id(quote.message_id)))
        return message.replace(
            address=_address(message.address, first_id), id=id_, order=message.order and id_.zfill(20)
        )

    def readdressed_edit(self, edit: Amended, first_id: str) -> Amended:
        return edit.replace(address=_address(edit.address, first_id), id=_our_id(edit.id))

    def lookups(self, move: Moved) -> Lookups:
        return _SupergroupLookups(self._app, self._credentials, move)

    def outbound(self, move: Moved) -> Outbound:
        from threadcrew.platforms.telegram.outbound import TelegramOutbound  # the ingress cannot afford its SDK

        return TelegramOutbound(self._credentials, move)


class _SupergroupLookups(TelegramLookups):
    def __init__(self, app: App, credentials: Credentials, move: Moved) -> None:
        super().__init__(app, credentials)
        self._move = move

    def _call(self, method: str, within_s: float, **fields: object) -> http.Response:
        if fields.get("chat_id") == self._move.old:
            fields["chat_id"] = self._move.new
        return super()._call(method, within_s, **fields)


def _address(address: Address, first_id: str) -> Address:
    return address.replace(installation=first_id, room=first_id, thread=_our_id(address.thread))


def _our_id(their_id: str) -> str:
    return str(int(their_id) + _OFFSET) if their_id.isdecimal() else ""


def _number(chat: str) -> int:
    """Parse a chat id, or return 0. The configuration names rooms without their platform."""
    return int(chat) if chat.removeprefix("-").isdecimal() else 0


connect = TelegramChatMoves
