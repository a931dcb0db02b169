"""The directory: the bots that deployments offer each other, as a page for each home."""

import hashlib
from collections.abc import Iterable

from threadcrew.domain.bots.catalog import Card, Catalog, Outside
from threadcrew.domain.record import Record

MOST_OFFERS = 100
LONGEST_TEXT = 300
LARGEST_PAGE = 120_000
"""A page's size limit in bytes of JSON, since a search reads every page while a platform waits."""
MOST_REFERENCES = 50
"""The most bots of peers that one room may refer to."""

_DAY_S = 24 * 3600
_LASTS_DAYS = 3


class Offer(Record, frozen=True):
    """All that peers are told about a bot."""

    bot: str
    text: str
    outside: Outside

    def for_peer(self, peer: str) -> "Offer | None":
        """Returns the offer without other peers' rights, or None if this peer may neither find nor call the bot."""
        rules = self.outside
        people, rooms = _of_peer(peer, rules.people), _of_peer(peer, rules.rooms)
        if rules.callable and (rules.peers is None or peer in rules.peers) and () not in (people, rooms):
            return self.replace(outside=rules.replace(peers=None, people=people, rooms=rooms))
        return self.replace(outside=Outside(discoverable=True)) if rules.discoverable else None


class SentPage(Record, frozen=True):
    """What one peer was last sent of a page."""

    digest: str
    at: float
    again_at: float | None = None
    """When to send the page again, if it was undeliverable."""

    def is_outdated(self, digest: str, now: float) -> bool:
        return digest != self.digest or (self.again_at is not None and self.again_at <= now)


class Page(Record, frozen=True):
    home: str
    offers: tuple[Offer, ...] = ()
    source: str = ""
    """The first key of the peer that sent it. Empty for our own."""
    written_at: float = 0
    """When the page was written, by its sender's clock."""
    told: dict[str, SentPage] = {}
    version: int = 0
    until: float = 0
    """When the offers lapse, unless their home renews them. 0 if the home names no end."""

    def renewed(self, offers: tuple[Offer, ...], now: float) -> "Page":
        """Our own page with these offers. Their lease's end moves on once a day, and the page is then sent again."""
        return self.replace(offers=offers, source="", until=(now // _DAY_S + _LASTS_DAYS) * _DAY_S if offers else 0)

    def as_of(self, now: float) -> "Page":
        return self.replace(offers=(), until=0) if 0 < self.until <= now else self

    def for_peer(self, peer: str) -> tuple[Offer, ...]:
        return tuple(filter(None, (offer.for_peer(peer) for offer in self.offers)))


class Listed(Record, frozen=True):
    """Another deployment's bot, as our copy of the directory has it. Its home decides every call afresh."""

    card: Card
    caller: str
    """Our own name."""

    def is_open_to(self, catalog: Catalog) -> bool:
        return self.card.outside.admits(self.caller, catalog.author.id, catalog.scope.room)


def short_id(reference: str) -> str:
    """Derives an id from a bot's name, so it is the same in every deployment and no peer chooses it."""
    return hashlib.sha256(reference.encode()).hexdigest()[:8]


def references(names: Iterable[str], listed: dict[str, Listed], catalog: Catalog) -> list[Card]:
    """Returns the cards of peers' bots. One that is closed to this author, or no longer offered, admits nobody."""
    cards = []
    for name in names:
        entry = listed.get(name)
        card = entry.card if entry else Card.referring_to(name)
        cards.append(card if entry and entry.is_open_to(catalog) else card.replace(people=()))
    return cards


def _of_peer(peer: str, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
    return None if names is None else tuple(name for name in names if name.startswith(f"{peer}/"))
