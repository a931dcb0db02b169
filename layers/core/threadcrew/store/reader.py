from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import TypeVar

import msgspec

from threadcrew.store.table import Key, Table

T = TypeVar("T")

END_OF_TIME = 1e11

_prefetched: ContextVar[dict[Key, list[bytes | None]]] = ContextVar("prefetched")


class Reader:
    """The base of the store's parts: reads items from the table, and decodes them into records."""

    def __init__(self, table: Table) -> None:
        self._table = table

    @contextmanager
    def _prefetch(self, many: list[Key]) -> Iterator[None]:
        """Reads these keys in one batch. Each listing of a key serves one `_get`, so a retry reads afresh."""
        found = self._table.get_many(list(dict.fromkeys(many)))
        token = _prefetched.set({key: [found.get(key)] * many.count(key) for key in many})
        try:
            yield
        finally:
            _prefetched.reset(token)

    def _get(self, key: Key, kind: type[T]) -> T | None:
        prefetched = _prefetched.get(None)
        body = prefetched[key].pop() if prefetched and prefetched.get(key) else self._table.get(key)
        return None if body is None else msgspec.json.decode(body, type=kind)

    def _get_many(self, many: list[Key], kind: type[T]) -> Iterator[T]:
        return (msgspec.json.decode(body, type=kind) for body in self._table.get_many(many).values())

    def _query(
        self,
        prefix: Key,
        kind: type[T],
        *,
        after: str = "",
        before: str = "",
        newest_first: bool = False,
        page: int = 100,
    ) -> Iterator[T]:
        for body in self._table.query(prefix, after=after, before=before, newest_first=newest_first, page=page):
            yield msgspec.json.decode(body, type=kind)

    def _count(self, prefix: Key, up_to: int, after: str = "") -> int:
        return sum(1 for _ in islice(self._table.query(prefix, after=after, page=up_to), up_to))

    def _listed(
        self, name: str, kind: type[T], time_of: Callable[[T], float], since: float = 0, until: float = END_OF_TIME
    ) -> Iterator[T]:
        return self._in_order(self._table.listed(name, since, until), kind, time_of)

    def _in_order(self, listed: Iterator[Key], kind: type[T], time_of: Callable[[T], float]) -> Iterator[T]:
        while page := list(dict.fromkeys(islice(listed, 100))):
            yield from sorted(self._get_many(page, kind), key=time_of, reverse=True)
