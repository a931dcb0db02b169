import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from threadcrew.domain.bots.bot import Bot, BotVersion, Contents, Material, Memory
from threadcrew.domain.bots.catalog import CONCIERGES_CARD, Card, Catalog, Roster
from threadcrew.domain.bots.knowledge import documents_in
from threadcrew.domain.messages.message import Author
from threadcrew.domain.messages.routing import REFERENCE
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.people.person import identity
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task.origins import Scope
from threadcrew.domain.task.task import Task
from threadcrew.domain.webchat.rooms import Room
from threadcrew.store import keys
from threadcrew.store.peers import Directory, Peers
from threadcrew.store.people import People
from threadcrew.store.reader import Reader
from threadcrew.store.table import Table


class Bots(Reader):
    def get(self, name: str) -> Bot | None:
        return self._get(keys.bot(name), Bot)

    def all(self) -> list[Bot]:
        return list(self._query(keys.bot(), Bot, page=1000))

    def card(self, name: str) -> Card | None:
        """The card of any bot that has a definition and a memory. The concierge has one even if none is stored."""
        if name == CONCIERGE:
            return self._get(keys.card(name), Card) or CONCIERGES_CARD
        return self.cards_named([name]).get(name)

    def cards(self) -> list[Card]:
        """The specialists' cards."""
        return self.cards_with_concierge()[1:]

    def cards_with_concierge(self) -> list[Card]:
        """The concierge's card, and then the specialists'."""
        stored = {card.name: card for card in self._query(keys.card(), Card, page=1000)}
        return list(({CONCIERGE: CONCIERGES_CARD} | stored).values())

    def revision(self) -> str:
        """A mark that changes whenever a card does."""
        return self._get(keys.CARDS_REVISION, str) or ""

    def cards_on(self, room_index: str, most: int) -> list[Card]:
        return list(islice(self._query(keys.card_on(room_index), Card, page=most), most))

    def cards_for(self, catalog: Catalog) -> list[Card]:
        """All our bots' cards, and those of the peers' bots that were added to this room."""
        return [*self.cards(), *Directory(self._table).references(catalog)]

    def cards_planned(self, names: Collection[str], catalog: Catalog) -> dict[str, Card]:
        """The cards of bots that a model chose. A peer's bot has the directory's card, with its access rules."""
        cards = self.cards_named(names)
        references = Directory(self._table).references(catalog) if any(card.home for card in cards.values()) else []
        return cards | {card.name: card for card in references if card.name in cards}

    def cards_named(self, names: Iterable[str]) -> dict[str, Card]:
        names = set(names) - {CONCIERGE}
        references = [Card.referring_to(name) for name in names if "." in name and re.fullmatch(REFERENCE, name)]
        ours = self._get_many([keys.card(name) for name in names if "." not in name], Card)
        of_peers = (card for card in references if Peers(self._table).get(card.home or ""))
        return {card.name: card for card in (*ours, *of_peers)}

    def catalog(self, scope: Scope, author: Author) -> Catalog:
        if author.linked:  # they may have unlinked an identity since they asked
            author = author.replace(linked=People(self._table).get(identity(scope.platform, author.id)).linked_ids)
        catalog = Catalog(scope, author, self._get(keys.roster(scope), Roster) or Roster())
        return self._with_loan(catalog) if author.home else catalog

    def _with_loan(self, catalog: Catalog) -> Catalog:
        """Adds what a guest was lent, and the lender as they are now."""
        room = self._get(keys.room(catalog.scope.room), Room)
        loan = room.loan_to(catalog.author.id) if room else None
        account = self._get(keys.account(loan.lender), Account) if loan else None
        if not (loan and account) or (person := People(self._table).get(account.identity)).removed:
            return catalog
        return catalog.replace(lent=loan.ids, lender=account.author.replace(linked=person.linked_ids))

    def catalog_of(self, task: Task) -> Catalog:
        firing = task.features.firing
        return self.catalog(task.scope, task.author).replace(named=firing.bots if firing else None)


class BotVersions(Reader):
    """Bots' current and earlier versions, and the contents of their materials."""

    def __init__(self, table: Table) -> None:
        super().__init__(table)
        self._bundle = lru_cache(maxsize=4)(self._read_bundle)

    def of(self, bot_id: str) -> Iterator[BotVersion]:
        """A bot's versions, newest first."""
        return self._query(keys.bot_version(bot_id), BotVersion, newest_first=True, page=2)

    def get(self, bot_id: str, number: int) -> BotVersion | None:
        return self._get(keys.bot_version(bot_id, number), BotVersion)

    def present(self, cards: Sequence[Card]) -> list[BotVersion]:
        bots = {bot.name: bot for bot in self._get_many([keys.bot(card.name) for card in cards], Bot)}
        return [BotVersion(bots[card.name], card) for card in cards if card.name in bots]

    def configured(self) -> list[BotVersion]:
        """The bots as the configuration last defined them, whatever has been changed since."""
        return list(self._query(keys.configured(), BotVersion, page=1000))

    def contents(self, digests: Iterable[str]) -> dict[str, Contents]:
        return {each.digest: each for each in self._get_many(list(map(keys.contents, set(digests))), Contents)}

    def documents(self, knowledge: Iterable[Material]) -> tuple[Material, ...]:
        """A bot's documents, with each bundle replaced by those in it. A bundle whose list is lost stays as it is."""
        documents: list[Material] = []
        for each in knowledge:
            try:
                documents += self._bundle(each.digest) if each.documents else [each]
            except KeyError:
                documents.append(each)
        return tuple(documents)

    def unbundled(self, bot_version: BotVersion) -> BotVersion:
        bot = bot_version.bot
        return bot_version.replace(bot=bot.replace(knowledge=self.documents(bot.knowledge)))

    def _read_bundle(self, digest: str) -> tuple[Material, ...]:
        return documents_in(self.contents([digest])[digest])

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

    def about(self, person: str, installation_key: str = "") -> Iterator[Memory]:
        """The copies of all bots' memories about an identity, in all installations or in one."""
        return self._query(keys.memory_about(person, installation_key and f"{installation_key}:"), Memory, page=1000)

    def get(self, bot_id: str, room: str, memory_id: str) -> Memory | None:
        return self._get(keys.memory(bot_id, room, memory_id), Memory)
