"""Finds the web chat message that carries a file. The file has no other copy, so it is kept as long as the message."""

from collections.abc import Iterator
from functools import cache

from threadcrew.domain.files.file import File
from threadcrew.domain.webchat.rooms import Entry
from threadcrew.store import keys
from threadcrew.store.reader import Reader
from threadcrew.store.table import Key, Table

_IN_THE_WEB_CHAT = "web:home:"


class Attachments(Reader):
    """Searches rooms from the newest message back, only as far as needed. It reads each message at most once."""

    def __init__(self, table: Table, since: float = 0) -> None:
        """Messages from before `since` are not read."""
        super().__init__(table)
        self._since = since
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
        for entry in self._query(Key(first.partition, first.sort.rstrip("0")), Entry, newest_first=True, page=1000):
            if entry.at < self._since and not entry.removed:  # a mirror may not know when a deleted one was written
                return
            yield entry
