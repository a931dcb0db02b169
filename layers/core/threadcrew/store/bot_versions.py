from collections.abc import Iterable, Iterator, Sequence

from threadcrew.domain.bots.bot import Bot, BotVersion, Contents, Memory
from threadcrew.domain.bots.catalog import Card
from threadcrew.store import keys
from threadcrew.store.reader import Reader


class BotVersions(Reader):
    """Bots' current and earlier versions, and the contents of their materials."""

    def of(self, bot_id: str) -> Iterator[BotVersion]:
        """A bot's versions, newest first."""
        return self._query(keys.edition(bot_id), BotVersion, newest_first=True, page=2)

    def get(self, bot_id: str, number: int) -> BotVersion | None:
        return self._get(keys.edition(bot_id, number), BotVersion)

    def present(self, cards: Sequence[Card]) -> list[BotVersion]:
        bots = {bot.name: bot for bot in self._get_many([keys.bot(card.name) for card in cards], Bot)}
        return [BotVersion(bots[card.name], card) for card in cards if card.name in bots]

    def configured(self) -> list[BotVersion]:
        """The bots as the configuration last defined them, whatever has been changed since."""
        return list(self._query(keys.configured(), BotVersion, page=1000))

    def contents(self, digests: Iterable[str]) -> dict[str, Contents]:
        return {each.digest: each for each in self._get_many(list(map(keys.contents, set(digests))), Contents)}

    def digests(self) -> set[str]:
        """The digests of all stored contents."""
        partition, prefix = keys.contents()
        return {key.sort.removeprefix(prefix) for key in self._table.keys(partition) if key.sort.startswith(prefix)}


class Memories(Reader):
    def of(self, bot_id: str, room: str | None = None) -> Iterator[Memory]:
        """A bot's memories in all rooms, or in one. Shared memories are in the room ""."""
        return self._query(keys.memory(bot_id, room), Memory, page=1000)

    def after(self, bot_id: str, room: str | None, last: tuple[str, str] | None) -> Iterator[Memory]:
        """Like `of`, but starts after the memory whose room and id are `last`."""
        prefix = keys.memory(bot_id, room)
        after = keys.memory(bot_id, *last).sort.removeprefix(prefix.sort) if last else ""
        return self._query(prefix, Memory, after=after)

    def get(self, bot_id: str, room: str, memory_id: str) -> Memory | None:
        return self._get(keys.memory(bot_id, room, memory_id), Memory)
