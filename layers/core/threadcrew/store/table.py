"""The little that the store asks of a table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

FORMAT = 1
"""The version of the stored form, written on every item."""
AFTER_EVERY_KEY = "\U0010ffff"


class Conflict(Exception):
    """Something that the write relied on has changed, or was changing. Read again and retry."""


class DuplicateWrite(Exception):
    """A claim in the write was made before: this is a duplicate."""


class NewerFormat(Exception):
    """A later release has written the item."""


class Key(NamedTuple):
    partition: str
    sort: str


class Listing(NamedTuple):
    """An item's place in a list that is ordered by time."""

    name: str
    at: float


class Put(NamedTuple):
    key: Key
    body: bytes
    replaces: int | None = None
    """The version that must be stored now: 0 for no item or one without, None for any. The write stores the next."""
    claim: bool = False
    """The key must be new."""
    due_at: float | None = None
    expires_at: float | None = None
    listing: Listing | None = None

    @property
    def required_version(self) -> int | None:
        return self.replaces


class Delete(NamedTuple):
    key: Key
    version: int | None = None

    @property
    def required_version(self) -> int | None:
        return self.version


class Table(Protocol):
    """Every read is strongly consistent, except `overdue` and `listed`."""

    def get(self, key: Key) -> bytes | None: ...

    def get_many(self, keys: Sequence[Key]) -> dict[Key, bytes]: ...

    def query(
        self, prefix: Key, *, after: str = "", before: str = "", newest_first: bool = False, page: int = 100
    ) -> Iterator[bytes]:
        """The items of a partition whose sort key is the prefix plus something greater than `after`, up to `before`."""

    def keys(self, partition: str) -> Iterator[Key]: ...

    def counts(self, prefix: Key) -> Iterator[tuple[Key, dict[str, int]]]: ...

    def add(self, key: Key, counts: Mapping[str, int]) -> None:
        """Adds to an item's counts. It needs no read, and conflicts with nothing."""

    def write(self, writes: Sequence[Put | Delete]) -> None:
        """All or nothing. Raises `DuplicateWrite` or `Conflict`."""

    def overdue(self, now: float) -> Iterator[Key]:
        """From an index that may lag: each key is a hint."""

    def listed(self, name: str, since: float, until: float) -> Iterator[Key]:
        """Newest first, from an index that may lag."""

    def drop_unused_bodies(self, before: float, turn: int | None, since: float = 0) -> Iterator[Key]:
        """Deletes what is left of replaced and deleted bodies that were written in that time, one for each key taken.

        Each `turn` has its own share of them, and None has all.
        """
