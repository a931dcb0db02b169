"""Telegram, with a group that becomes a supergroup."""

from itertools import count

from tests.fakes.chat import Place
from tests.fakes.telegram import GROUP, FakeTelegram

SUPERGROUP = -1009000000009


class UpgradingTelegram(FakeTelegram):
    def __init__(self, *args):
        super().__init__(*args)
        self._queries = count(1)

    def upgrade(self, group=GROUP, supergroup=SUPERGROUP):
        """Returns the announcements in the old chat and in the new one, where the group's message ids come again."""
        old = self.send(room=group, migrate_to_chat_id=supergroup)
        self.migrated[str(group)] = supergroup
        self._places.add(Place(str(supergroup)))
        self.number_from(999)
        return old, self.send(room=supergroup, migrate_from_chat_id=group)

    def number_from(self, message_id):
        self._serial = count(int(message_id))

    def press(self, post, value, author="alice"):
        """The ids of presses belong to no chat, and never come again."""
        said = super().press(post, value, author)
        query = said.body["callback_query"]
        del self._presses[query["id"]]
        query["id"] = str(next(self._queries))
        self._presses[query["id"]] = author
        return said
