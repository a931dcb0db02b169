"""The names of people, and what an owner may know of rooms, for showing and choosing them by something but an id.

Another platform's people and rooms have no list here, so they are taken from the latest tasks and the schedules.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from threadcrew.console.known_ids import find_rooms, platforms_of_person
from threadcrew.console.people import is_named
from threadcrew.deployment import Deployment
from threadcrew.domain.messages.message import Address, Author
from threadcrew.domain.people.person import OIDC, Person, identity
from threadcrew.domain.webchat.rooms import RoomKind
from threadcrew.log import log
from threadcrew.platforms import PLATFORMS
from threadcrew.platforms.web import inbound
from threadcrew.store import Store

_MOST_READ = 200
"""How many unfinished tasks, finished tasks and schedules are each read for names."""
_MOST_NAMED = 40
"""How many rooms' names are looked up. Slack answers about 50 such calls a minute."""
_NAMES_LAST_S = 600


class AskedRoom(NamedTuple):
    """A room in which a bot was asked. It has no name or members, which an owner may not see for a private room."""

    key: str
    asker: Person
    kind: RoomKind | None
    """The room's kind, if it is in the web chat."""


class Known(NamedTuple):
    people: list[Person]
    rooms: list[AskedRoom]


def known(store: Store) -> Known:
    asked = list(_requests(store))[::-1]  # the latest name and asker win
    askers = {room.room_key: Person(identity(room.platform, by.id), by.name) for room, by in asked}
    names = {identity(room.platform, by.id): by.name for room, by in asked}
    names |= {account.identity: account.name for account in store.accounts.after("")}
    people = {each: Person(each) for each in names} | {each.identity: each for _, each in store.people.all()}
    ours = store.rooms.named(room.room for room, _ in asked if PLATFORMS[room.platform].own_app)
    kinds = {inbound.address(room.id).room_key: room.kind for room in ours if room.closed_at is None}
    named = [each.replace(name=names.get(key, each.name)) for key, each in people.items() if each.platform != OIDC]
    rooms = (AskedRoom(key, by, kinds.get(key)) for key, by in askers.items())
    return Known(named, [room for room in rooms if room.kind or not PLATFORMS[room.asker.platform].own_app])


def of_rooms(deployment: Deployment, rooms: Sequence[AskedRoom]) -> Mapping[str, str | None]:
    """The names of the other platforms' public rooms, by their keys. A failure costs only the names."""
    keys = frozenset([room.key for room in rooms if room.kind is None][-_MOST_NAMED:])
    try:
        return _recent_names(deployment, keys, deployment.clock() // _NAMES_LAST_S)
    except Exception:
        log.exception("rooms not named")
        return {}


@lru_cache(maxsize=1)
def _recent_names(deployment: Deployment, keys: frozenset[str], _period: float) -> Mapping[str, str | None]:
    return find_rooms(deployment, keys)


def look_up(store: Store, ids: Iterable[str]) -> list[Person]:
    """Finds the people with these ids, however long ago they last asked. Those with no known name are left out."""
    accounts = store.accounts.named(ids := set(ids))
    elsewhere = (identity(platform, id_) for id_ in ids - accounts.keys() for platform in platforms_of_person(id_))
    names = {account.identity: account.name for account in accounts.values()}
    people = store.people.many([*names, *elsewhere]).values()
    found = ((one, names.get(one.identity) or one.name or store.tasks.last_name_of(one.identity)) for one in people)
    return [one.replace(name=name) for one, name in found if name]


def meant(store: Store, text: str | None) -> set[str] | None:
    """Resolves a filter to ids: those of the person with that id, or else of everyone whose name contains it."""
    if not text:
        return None
    people = known(store).people
    found = [each for each in people if is_named(each.id, text)]
    found = found or [each for each in people if text.casefold() in each.name.casefold()]
    return {text, *(id_ for each in found for id_ in (each.id, *each.linked_ids))}


def _requests(store: Store) -> Iterator[tuple[Address, Author]]:
    """The address and author of recent tasks and schedules, roughly newest first. Peers' calls are left out."""
    tasks = chain(islice(store.tasks.unfinished(), _MOST_READ), islice(store.tasks.finished(), _MOST_READ))
    yield from ((task.address, task.author) for task in tasks if task.address.platform in PLATFORMS)
    yield from ((each.address, each.author) for each in islice(store.schedules.all(), _MOST_READ))
