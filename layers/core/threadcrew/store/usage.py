"""The counts of what models and agents have used."""

import heapq
from collections.abc import Iterable, Iterator

import msgspec

from threadcrew.domain.usage import Payer, Spend, Usage, day_of, month_of
from threadcrew.store import keys
from threadcrew.store.reader import Reader
from threadcrew.store.table import Key

_SHARDS = range(keys.USAGE_SHARDS)
_CAPPED = ("microdollars", "unpriced_tokens", "pending_microdollars", "pending_tokens")


class Usages(Reader):
    def charge(self, payer: Payer, spend: Spend, at: float) -> None:
        """Adds a cost to each of the payer's counters. A negative amount corrects an estimate."""
        month, counts, shard = month_of(at), msgspec.to_builtins(spend), keys.usage_shard(payer.person)
        if payer.peer:
            self._table.add(keys.peer_usage(month, payer.peer), counts)
        if capped := {name: counts[name] for name in _CAPPED if name in counts}:
            self._table.add(keys.daily_usage(month, day_of(at), payer.person), capped)
            self._table.add(keys.total_usage(month, shard), capped)
            self._table.add(keys.room_usage(month, payer.room), capped)
            if payer.guest:
                self._table.add(_guest_usage(month, payer), capped)
        self._table.add(keys.usage(month, shard, payer.bot, payer.person), counts)

    def lines(self, month: str) -> Iterator[Usage]:
        shards = (self._table.counts(keys.usage(month, shard)) for shard in _SHARDS)
        for key, counts in heapq.merge(*shards, key=lambda line: line[0].sort):
            _, bot, person = key.sort.split("#", 2)
            yield Usage(month, bot, person, Spend(**counts))

    def of_peer(self, peer: str, month: str) -> Spend:
        return self._sum([keys.peer_usage(month, peer)])

    def of_bot(self, bot: str, month: str) -> Spend:
        shards = (self._table.counts(keys.usage(month, shard, bot)) for shard in _SHARDS)
        return sum((Spend(**counts) for shard in shards for _, counts in shard), Spend())

    # These have only what counts against a cap.

    def of_month(self, month: str) -> Spend:
        return self._sum(keys.total_usage(month, shard) for shard in _SHARDS)

    def of_room(self, room: str, month: str) -> Spend:
        return self._sum([keys.room_usage(month, room)])

    def of_guest(self, payer: Payer, month: str) -> Spend:
        return self._sum([_guest_usage(month, payer)])

    def of_day(self, identities: Iterable[str], at: float) -> Spend:
        return self._sum(keys.daily_usage(month_of(at), day_of(at), each) for each in identities)

    def warnings(self, month: str) -> set[str]:
        return set(self._query(keys.warning(month), str))

    def _sum(self, counters: Iterable[Key]) -> Spend:
        return sum((Spend(**counts) for counts in self._table.get_counts(list(counters))), Spend())


def _guest_usage(month: str, payer: Payer) -> Key:
    return keys.room_usage(month, f"{payer.room}/{payer.guest}")
