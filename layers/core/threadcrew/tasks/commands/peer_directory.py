"""Searching our copy of the directory, and who may."""

import unicodedata
from collections.abc import Iterable

from threadcrew.domain.bots.catalog import Catalog
from threadcrew.domain.federation.offers import MOST_REFERENCES, Listed, short_id
from threadcrew.domain.people import access
from threadcrew.domain.phrases import Phrase, Refusal, phrase, with_rest_counted
from threadcrew.store import Store

LONGEST_QUERY = 200
_MOST_SHOWN = 10


def check_may_search(store: Store, catalog: Catalog) -> None:
    federation = store.settings().federation
    if not federation.name:
        raise Refusal("no_directory")
    if not access.may_search(catalog.author, federation):
        raise Refusal("may_not_search")


def check_may_refer(store: Store, catalog: Catalog, name: str) -> None:
    """Checks that a peer's bot may be added. Whoever may not search learns nothing of what is offered."""
    check_may_search(store, catalog)
    if not store.directory.about([name]):
        raise Refusal("no_such_offer", bot=name)
    if len({*catalog.roster.references, name}) > MOST_REFERENCES:
        raise Refusal("too_many_references", limit=MOST_REFERENCES)


def search(store: Store, query: str) -> list[Listed]:
    """Returns the discoverable bots that match, best first. An empty query matches all."""
    if len(query) > LONGEST_QUERY:
        raise Refusal("long_search", limit=LONGEST_QUERY)
    return _ranked((each for each in store.directory.listed().values() if each.card.outside.discoverable), query)


def results(found: list[Listed], catalog: Catalog) -> Phrase:
    lines = [
        phrase(
            "offers.open" if each.is_open_to(catalog) else "offers.closed",
            bot=each.card.name,
            id=short_id(each.card.name),
            home=each.card.home or "",
            card=each.card.text or "—",
        )
        for each in found[:_MOST_SHOWN]
    ]
    return phrase("offers.found", bots=with_rest_counted(lines, len(found))) if found else phrase("offers.none")


def _ranked(among: Iterable[Listed], query: str) -> list[Listed]:
    """Ranks matches: a whole name or id first, then a part of a name, then words of a name or a card."""
    from threadcrew.domain.text.search_index import Index  # SQLite would slow every other command's cold start

    words = _folded(query).strip(" `").removeprefix("@")
    named = [(_folded(each.card.name), each) for each in sorted(among, key=lambda each: each.card.name)]
    whole = [each for name, each in named if words in (name, name.partition(".")[0], short_id(each.card.name))]
    partly = [each for name, each in named if words in name]
    index = Index(f"{name.partition('.')[0]} {_folded(each.card.text)}" for name, each in named)
    fitting = [named[position][1] for position in index.best(words, len(named))]
    return list({each.card.name: each for each in (*whole, *partly, *fitting)}.values())


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
