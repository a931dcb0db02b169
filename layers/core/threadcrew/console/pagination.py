"""Cursor pagination of lists ordered by time. A page reads a bounded number of records, however few of them match."""

import base64
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import nextafter
from typing import Generic, NamedTuple, TypeVar

from threadcrew.domain.denials import Denial
from threadcrew.store.reader import END_OF_TIME

T = TypeVar("T")

MOST_READ = 500

Part = Callable[[float], Iterable[tuple[float, T | None]]]
"""Yields records with their times, newest first from a given time. None stands for a record that was skipped."""


class Page(NamedTuple, Generic[T]):
    items: list[T]
    next: str | None


def page(
    parts: Sequence[Part[T]], cursor: str | None, limit: int, wanted: Callable[[T], bool] | None = None
) -> Page[T]:
    """Reads a page from the parts in turn. Records with the same time stay together, so it may exceed `limit`."""
    items: list[T] = []
    last = None
    for read, (part, at, item) in enumerate(_from(parts, *_place(cursor))):
        if last and last != (part, at) and (len(items) >= limit or read >= MOST_READ):
            return Page(items, cursor_of(part, nextafter(last[1], 0) if part == last[0] else END_OF_TIME))
        last = part, at
        if item is not None and (wanted is None or wanted(item)):
            items.append(item)
    return Page(items, None)


def cursor_of(*place: object) -> str:
    return base64.urlsafe_b64encode(" ".join(map(str, place)).encode()).decode().rstrip("=")


def no_such_cursor() -> Denial:
    return Denial("invalid", "invalid", "`cursor` is no earlier page's `next`.", field="cursor")


def _from(parts: Sequence[Part[T]], first: int, until: float) -> Iterator[tuple[int, float, T | None]]:
    for part in range(first, len(parts)):
        latest = until if part == first else END_OF_TIME
        # An index may still list a record at the time that it had before a change.
        yield from ((part, at, item) for at, item in parts[part](latest) if at <= latest)


def _place(cursor: str | None) -> tuple[int, float]:
    if not cursor:
        return 0, END_OF_TIME
    try:
        part, until = base64.urlsafe_b64decode(cursor + "==").decode().split()
        if int(part) >= 0 and 0 <= float(until) <= END_OF_TIME:
            return int(part), float(until) if float(until) >= 1 else 0  # DynamoDB refuses a number too near to 0
    except ValueError:
        pass
    raise no_such_cursor()
