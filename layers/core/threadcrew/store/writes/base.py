"""The base of `Batch`: collects writes, and commits them in one transaction."""

from typing import Protocol, Self, TypeVar

import msgspec

from threadcrew.domain.messages.message import Message
from threadcrew.store import keys
from threadcrew.store.table import Delete, Key, Listing, Put, Table


class HasVersion(Protocol):
    @property
    def version(self) -> int: ...

    def replace(self, **changes: object) -> Self: ...


Versioned = TypeVar("Versioned", bound=HasVersion)

CLAIMS_LAST_S = 7 * 24 * 3600  # platforms give up redelivering after a day
MESSAGES_COUNT_S = 3600
CONNECTIONS_LAST_S = 3 * 3600  # API Gateway closes a socket after two hours

encode = msgspec.json.encode


class Writes:
    def __init__(self, table: Table, now: float) -> None:
        self._table = table
        self._now = now
        self._writes: list[Put | Delete] = []

    def commit(self) -> None:
        if self._writes:
            self._table.write(self._writes)

    def stamp(self, owner: str) -> str:
        """A unique id that sorts after those of earlier batches, and after those that this batch gave before."""
        return f"{keys.sortable(self._now)}-{len(self._writes):02d}-{owner}"

    @staticmethod
    def stamp_of(message: Message) -> str:
        """A stamp for a message that we learn of late, which sorts by the time at which it was sent."""
        return f"{keys.sortable(message.sent_at)}-00-{message.id}"

    def claim(self, name: str) -> None:
        self._writes.append(Put(keys.claim(name), b"null", claim=True, expires_at=self._now + CLAIMS_LAST_S))

    def _put(self, key: Key, value: object) -> None:
        self._writes.append(Put(key, encode(value)))

    def _put_message(self, key: Key, value: object, replaces: int | None = None) -> None:
        self._writes.append(Put(key, encode(value), replaces, listing=Listing(keys.MESSAGES, self._now)))

    def _replace(
        self,
        key: Key,
        record: Versioned,
        due_at: float | None = None,
        listing: Listing | None = None,
        expires_at: float | None = None,
    ) -> Versioned:
        """Optimistic locking: writes the record's next version, unless someone has written it since it was read."""
        successor = record.replace(version=record.version + 1)
        self._writes.append(Put(key, encode(successor), record.version, False, due_at, expires_at, listing))
        return successor
