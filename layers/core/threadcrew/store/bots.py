import re
from collections.abc import Collection, Iterable
from itertools import islice

from threadcrew.domain.bots.bot import Bot
from threadcrew.domain.bots.catalog import Card, Catalog, Roster
from threadcrew.domain.messages.message import Author
from threadcrew.domain.messages.routing import REFERENCE
from threadcrew.domain.people.person import identity
from threadcrew.domain.task.origins import Scope
from threadcrew.store import keys
from threadcrew.store.directory import Directory
from threadcrew.store.peers import Peers
from threadcrew.store.people import People
from threadcrew.store.reader import Reader


class Bots(Reader):
    def get(self, name: str) -> Bot | None:
        return self._get(keys.bot(name), Bot)

    def all(self) -> list[Bot]:
        return list(self._query(keys.bot(), Bot, page=1000))

    def cards(self) -> list[Card]:
        return list(self._query(keys.card(), Card, page=1000))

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
        names = set(names)
        references = [Card.referring_to(name) for name in names if "." in name and re.fullmatch(REFERENCE, name)]
        ours = self._get_many([keys.card(name) for name in names if "." not in name], Card)
        of_peers = (card for card in references if Peers(self._table).get(card.home or ""))
        return {card.name: card for card in (*ours, *of_peers)}

    def catalog(self, scope: Scope, author: Author) -> Catalog:
        if author.linked:  # they may have unlinked an identity since they asked
            author = author.replace(linked=People(self._table).get(identity(scope.platform, author.id)).linked_ids)
        return Catalog(scope, author, self._get(keys.roster(scope), Roster) or Roster())
