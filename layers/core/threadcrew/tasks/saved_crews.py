"""Finds the saved crews that a conversation may see. A plan's words reach no wider audience (guarantee 5)."""

from collections.abc import Collection, Iterable
from functools import cache, partial

from threadcrew.deployment import Deployment
from threadcrew.domain.bots.catalog import Catalog
from threadcrew.domain.crews.crew import Crew
from threadcrew.domain.messages.deferred import NeedsLookups
from threadcrew.domain.messages.message import Address, Author
from threadcrew.domain.people.audience import Audience, may_read
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.log import log
from threadcrew.store import Store
from threadcrew.tasks import audiences


def audience_of(deployment: Deployment, address: Address, *, with_outsiders: bool = False) -> Audience:
    """Asks the platform who can read a conversation. Raises `Refusal` if it does not say."""
    known, installation = audiences.presumed(deployment.store, address), deployment.installation(address)
    if installation is None:
        return known
    try:
        lookups = deployment.lookups(installation)
        audience = audiences.looked_up(lookups, known)
        return lookups.with_members(audience) if with_outsiders else audience
    except Exception as error:
        log.warning("platform did not say", error=type(error).__name__)
        raise Refusal("audience_unknown") from None


def named(store: Store, names: Collection[str] | None) -> list[Crew]:
    """The crews of these names, or all crews, whoever may see them."""
    if names is None:
        return store.crews.all()
    shortest = min(names, key=len, default="")
    start = shortest if all(name.startswith(shortest) for name in names) else ""
    return [crew for crew in store.crews.all(start) if crew.name in names] if names else []


def surely_visible(
    store: Store, address: Address, author: Author, names: Collection[str] | None = None
) -> dict[str, Crew]:
    """The crews, by name, that need no look-up: those of the configuration, and those that were saved in this place."""
    crews = named(store, names)
    return _readable(crews, author, audiences.presumed(store, address)) if crews else {}


def possibly_visible(store: Store, address: Address, author: Author, names: Collection[str]) -> list[Crew]:
    """The named crews that were saved where this place could see them. Tell a room nothing on this ground alone.

    The room may have outsiders, and a crew's own room may have turned private since.
    """
    crews = named(store, names)
    here = audiences.presumed(store, address).replace(has_outsiders=False) if crews else None
    return _by_precedence(crews, author, here) if here else []


def visible(
    deployment: Deployment,
    address: Address,
    author: Author,
    names: Collection[str] | None = None,
    *,
    may_look_up: bool = True,
) -> dict[str, Crew]:
    """The crews that this author may see here, by name. Only a crew of another public room costs look-ups."""
    if not (crews := named(deployment.store, names)):
        return {}
    unknown = audiences.presumed(deployment.store, address)
    sure = _readable(crews, author, unknown)
    if sure == _readable(crews, author, unknown.replace(has_outsiders=False)):
        return sure
    if not may_look_up:
        raise NeedsLookups
    here = audience_of(deployment, address, with_outsiders=True)
    is_public = cache(partial(_is_still_public, deployment))

    def still_reaches(saved_in: Audience) -> bool:
        return here.is_inside(saved_in) or (may_read(saved_in, author, here) and is_public(saved_in.place))

    return _readable((crew for crew in crews if not crew.saving or still_reaches(crew.saving.audience)), author, here)


def _is_still_public(deployment: Deployment, place: Address) -> bool:
    """A room may have turned private since a crew was saved in it. One that the platform does not show is private."""
    try:
        return audience_of(deployment, place).is_public
    except Refusal:
        return False


def objections(store: Store, catalog: Catalog, crew: Crew) -> tuple[Phrase, ...]:
    """Names each of the crew's bots that the catalog's author may not use in its room."""
    bots = dict.fromkeys(step.bot for step in crew.plan.steps)
    cards = store.bots.cards_planned(crew.plan.crew, catalog)
    return tuple(filter(None, (catalog.objection(bot, cards.get(bot)) for bot in bots)))


def to_run(
    deployment: Deployment, address: Address, catalog: Catalog, names: tuple[str, ...], *, may_look_up: bool
) -> Crew | None:
    """The crew that a request names, if any. Raises `Refusal` unless its author may use all of its bots."""
    crews = visible(deployment, address, catalog.author, names, may_look_up=may_look_up)
    for name in deployment.store.bots.cards_named(crews) if crews else ():  # an import can bring a bot's namesake
        del crews[name]
    if (crew := next(iter(crews.values()), None)) is None:
        return None
    if len(names) > 1:
        raise Refusal("crew_with_others", crew=crew.name)
    if reasons := objections(deployment.store, catalog, crew):
        raise Refusal("crew", reason=phrase("crew.lacks_bots", crew=crew.name, reasons=reasons))
    return crew


def _readable(crews: Iterable[Crew], author: Author, asked_in: Audience) -> dict[str, Crew]:
    return {} if author.home else {crew.name: crew for crew in _by_precedence(crews, author, asked_in)}


def _by_precedence(crews: Iterable[Crew], author: Author, asked_in: Audience) -> list[Crew]:
    """The readable crews. Of several with one name the last counts: that of this place, and otherwise the oldest."""

    def precedence(crew: Crew) -> tuple[bool, float]:
        return (not asked_in.is_inside(crew.saving.audience), crew.saving.at) if crew.saving else (False, 0)

    found = [crew for crew in crews if crew.saving is None or may_read(crew.saving.audience, author, asked_in)]
    return sorted(found, key=precedence, reverse=True)
