from collections.abc import Collection

from threadcrew.domain.bots.catalog import Card, Catalog
from threadcrew.domain.federation import offers
from threadcrew.domain.federation.offers import Listed, Page
from threadcrew.domain.settings import Settings
from threadcrew.store import keys
from threadcrew.store.peers import Peers
from threadcrew.store.reader import Reader


class Directory(Reader):
    def page(self, home: str) -> Page:
        return self._get(keys.page(home), Page) or Page(home)

    def homes(self, up_to: int) -> int:
        return self._count(keys.page(), up_to)

    def pages(self) -> list[Page]:
        return list(self._query(keys.page(), Page))

    def listed(self, homes: Collection[str] | None = None) -> dict[str, Listed]:
        """The bots that peers offer us, by `bot.peer`. A page counts only while its home and sender are our peers."""
        known = Peers(self._table)
        if (identity := known.identity()) is None or not self._is_federating():
            return {}
        peers = {peer.name: peer for peer in known.all() if not peer.removed_by}
        found = {}
        for page in self.pages() if homes is None else self._get_many(list(map(keys.page, homes)), Page):
            sender = peers.get(identity.hub or page.home)
            if page.home in peers and sender and sender.first_key == page.source:
                for offer in page.for_peer(identity.name):
                    card = Card.referring_to(f"{offer.bot}.{page.home}", offer.text).replace(outside=offer.outside)
                    found[card.name] = Listed(card, identity.name)
        return found

    def about(self, names: Collection[str]) -> dict[str, Listed]:
        """The offers for these `bot.peer` names. It reads nothing if there are no names."""
        listed = self.listed({name.rpartition(".")[2] for name in names}) if names else {}
        return {name: listed[name] for name in names if name in listed}

    def references(self, catalog: Catalog) -> list[Card]:
        """The cards of a room's peer bots, for a list or a plan. A request that names one is checked by its home."""
        names = catalog.roster.references
        return offers.references(names, self.about(names), catalog)

    def _is_federating(self) -> bool:
        """Whether federation is on. Peers and their pages stay stored while it is off."""
        settings = self._get(keys.SETTINGS, Settings)
        return bool(settings and settings.federation.name)
