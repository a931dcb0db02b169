"""Finds the message of the web chat that carries a file. That file has no other copy, so it lasts as long."""

from collections.abc import Iterator
from functools import cache

import msgspec

from threadcrew.domain.files.file import File
from threadcrew.domain.webchat.rooms import Entry
from threadcrew.store import keys
from threadcrew.store.table import Key, Table

_IN_THE_WEB_CHAT = "web:home:"


class Attachments:
    """Reads each room once, from its newest message back, and only as far as it has to. It keeps what it has read."""

    def __init__(self, table: Table, since: float = 0) -> None:
        """Messages from before `since` are not read."""
        self._table, self._since = table, since
        self._sent_at: dict[str, float] = {}
        self._unread = cache(self._newest_first)

    def sent_at(self, file: File) -> float | None:
        """When the newest message that carries the file was written. None if no message carries it."""
        for reader in file.readers:
            if file.id not in self._sent_at and reader.startswith(_IN_THE_WEB_CHAT):
                self._read_until(reader.removeprefix(_IN_THE_WEB_CHAT).partition(":")[0], file.id)
        return self._sent_at.get(file.id)

    def _read_until(self, room: str, file_id: str) -> None:
        for entry in self._unread(room):
            for file in entry.files:
                self._sent_at.setdefault(file.id, entry.at)
            if file_id in self._sent_at:
                return

    def _newest_first(self, room: str) -> Iterator[Entry]:
        first = keys.entry(room, 0)
        for body in self._table.query(Key(first.partition, first.sort.rstrip("0")), newest_first=True, page=1000):
            entry = msgspec.json.decode(body, type=Entry)
            if entry.at < self._since and not entry.removed:  # a mirror may not know when a deleted one was written
                return
            yield entry
