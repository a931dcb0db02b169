"""A month's usage by bot and by person, and the totals of the year up to it. Every counter is read, unpaged."""

from collections import defaultdict
from typing import NamedTuple

from threadcrew.domain.usage import Spend, Usage
from threadcrew.store import Store

_MONTHS_SHOWN = 12


class Totals(NamedTuple):
    by_bot: dict[str, Spend]
    by_person: dict[str, Spend]
    by_month: dict[str, Spend]


def totals(store: Store, month: str) -> Totals:
    lines = [line for earlier in _months_up_to(month) for line in store.usage.lines(earlier)]
    of_month = [line for line in lines if line.month == month]
    return Totals(_by("bot", of_month), _by("person", of_month), _by("month", lines))


def _months_up_to(month: str) -> list[str]:
    last = int(month[:4]) * 12 + int(month[5:]) - 1
    return [f"{number // 12}-{number % 12 + 1:02d}" for number in range(last - _MONTHS_SHOWN + 1, last + 1)]


def _by(field: str, lines: list[Usage]) -> dict[str, Spend]:
    sums = defaultdict[str, Spend](Spend)
    for line in lines:
        sums[getattr(line, field)] += line.spend
    return dict(sorted(sums.items()))
