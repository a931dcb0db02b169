"""Refuses an id of a person, a room or a peer that matches nobody, such as a name that was typed in its place."""

from collections.abc import Collection, Iterable
from itertools import islice

import msgspec

from threadcrew.deployment import Deployment
from threadcrew.domain.denials import Denial
from threadcrew.domain.people.person import identity
from threadcrew.domain.task.effects import FindPerson, FindRooms
from threadcrew.platforms import PLATFORMS
from threadcrew.platforms.web import inbound
from threadcrew.store import Store

_WEB_CHAT = inbound.address("").installation_key
_MOST_ASKED = 48
"""How many of the newest installations are asked about an id that we have not seen."""
_ADVICE = "Choose from the list, or give an id from a linked workspace, server or chat."


def platforms_of_person(id_: str) -> list[str]:
    """The external platforms on which an author, named or anonymous, could have this id."""
    return [name for name, each in PLATFORMS.items() if each.can_write_to(id_.removeprefix(each.anonymous_prefix))]


def check_people(deployment: Deployment, ids: Iterable[str], field: str) -> None:
    for id_ in sorted(ids):
        if not (_is_known(deployment.store, id_) or _is_on_a_platform(deployment, id_, field)):
            raise Denial("invalid", "unknown_person", f"Nobody has the id {id_}. {_ADVICE}", field=field)


def check_rooms(deployment: Deployment, ids: Iterable[str], field: str, installation: str | None = None) -> None:
    """Refuses the id of a room that is not in `installation`, or in any installation if that is None."""
    for id_ in sorted(ids):
        places = [installation] if installation else [_WEB_CHAT, *_linked(deployment, PLATFORMS)]
        if not _is_a_room(deployment, id_, places, field):
            message = f"No room has the id {id_}, or the bot is not in it. {_ADVICE}"
            raise Denial("invalid", "unknown_room", message, field=field)


def check_peers(store: Store, names: Iterable[str], field: str) -> None:
    for name in sorted(names):
        if not store.peers.present(name):
            raise Denial("invalid", "unknown_peer", f"No peer is named {name}.", field=field)


def find_rooms(deployment: Deployment, keys: Collection[str]) -> dict[str, str | None]:
    """Asks the platforms for rooms' names: "" if private, None if missing. A room with no answer is left out."""
    reply = deployment.signals.call_platform_worker(FindRooms(tuple(keys))) if keys else b"{}"
    return msgspec.json.decode(reply, type=dict[str, str | None])


def _is_known(store: Store, id_: str) -> bool:
    if account := store.accounts.get(id_):
        return not store.people.get(account.identity).removed
    return any(store.tasks.last_name_of(identity(platform, id_)) for platform in platforms_of_person(id_))


def _is_on_a_platform(deployment: Deployment, id_: str, field: str) -> bool:
    asked = _linked(deployment, [name for name, platform in PLATFORMS.items() if platform.can_write_to(id_)])
    reply = deployment.signals.call_platform_worker(FindPerson(id_, tuple(asked))) if asked else b"{}"
    return _is_found(msgspec.json.decode(reply, type=dict[str, bool]).values(), len(asked), id_, field)


def _is_a_room(deployment: Deployment, id_: str, installations: Collection[str], field: str) -> bool:
    elsewhere = [key for key in installations if key != _WEB_CHAT]
    if _WEB_CHAT in installations and (room := deployment.store.rooms.get(id_)):
        return room.closed_at is None
    names = find_rooms(deployment, [f"{key}:{id_}" for key in elsewhere]).values()
    return _is_found([name is not None for name in names], len(elsewhere), id_, field)


def _is_found(answers: Collection[bool], asked: int, id_: str, field: str) -> bool:
    if len(answers) < asked and not any(answers):
        message = f"A platform has not said whether it knows {id_}. Try again in a moment."
        raise Denial("unavailable", "unavailable", message, field=field)
    return any(answers)


def _linked(deployment: Deployment, platforms: Collection[str]) -> list[str]:
    live = (each for each in deployment.store.installations.all() if each.is_live(deployment.app(each.app)))
    return list(islice((each.key for each in live if each.platform in platforms), _MOST_ASKED))
