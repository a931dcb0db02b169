"""Telegram has no method for a chat's history. Only a supergroup's messages have links."""

import re

from threadcrew.domain.messages.message import Address, Message
from threadcrew.platforms.archive import Target
from threadcrew.platforms.events import Moved
from threadcrew.platforms.stored_archive import StoredArchive
from threadcrew.platforms.telegram import MANIFEST
from threadcrew.platforms.telegram.chat_moves import Chat

_SUPERGROUPS_BELOW = -(10**12)
_GENERAL_TOPIC = "1"


class TelegramArchive(StoredArchive):
    def locate(self, link: str) -> Target | None:
        """A link with one number leads to a topic, or to a message outside any topic."""
        installation, found = self._access.installation, re.fullmatch(MANIFEST.message_links, link)
        room = Address("telegram", installation.id, installation.id)
        chat = self._chat(room)
        if not found or str(_SUPERGROUPS_BELOW - int(found["chat"])) != chat.id:
            return None
        id_ = chat.our_id(int(found["id"]))
        if topic := found["topic"]:
            return Target(room if topic == _GENERAL_TOPIC else room.replace(thread=chat.our_id(int(topic))), id_)
        is_topic = self._access.store.history.recent(room.replace(thread=id_))
        return Target(room.replace(thread=id_)) if is_topic else Target(room, id_)

    def link(self, message: Message) -> str:
        chat = self._chat(message.address)
        if int(chat.id) > _SUPERGROUPS_BELOW or not chat.has(message.id):
            return ""
        path = _SUPERGROUPS_BELOW - int(chat.id), chat.topic(message.address), chat.their_id(message.id)
        return "https://t.me/c/" + "/".join(str(part) for part in path if part)

    def _chat(self, address: Address) -> Chat:
        return Chat.of(address, Moved.of(self._access.installation))


connect = TelegramArchive
