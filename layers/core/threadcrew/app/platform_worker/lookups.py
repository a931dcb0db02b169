"""Asks the platforms about people and rooms for the console, whose function has no credentials."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadcrew.deployment import Deployment
from threadcrew.domain.messages.message import Address
from threadcrew.domain.people.person import DEACTIVATED
from threadcrew.domain.task.effects import FindPerson, FindRooms
from threadcrew.log import log
from threadcrew.platforms.contract import Lookups, Refused, Unauthorized

T = TypeVar("T")

_AT_ONCE = 16
_WITHIN_S = 2


def find_person(deployment: Deployment, call: FindPerson) -> dict[str, bool]:
    """Returns whether each installation has the person. One whose platform gives no answer is left out."""

    def has_person(lookups: Lookups, place: Address) -> bool:
        try:
            return lookups.roles_in(place.installation, call.id, _WITHIN_S) not in ((), (DEACTIVATED,))
        except Unauthorized:
            raise
        except Refused:  # Telegram refuses an id that it has never seen
            return False

    return _ask_each(deployment, call.installations, has_person)


def find_rooms(deployment: Deployment, call: FindRooms) -> dict[str, str | None]:
    """Returns `Lookups.room_name` for each room. One whose platform gives no answer is left out."""
    return _ask_each(deployment, call.rooms, lambda lookups, place: lookups.room_name(place, _WITHIN_S))


def _ask_each(deployment: Deployment, keys: Iterable[str], ask: Callable[[Lookups, Address], T]) -> dict[str, T]:
    asked, answers = {}, {}
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        for key in keys:
            platform, installation_id, room, *_ = *key.split(":"), ""
            place = Address(platform, installation_id, room)
            if installation := deployment.installation(place):
                asked[key] = threads.submit(ask, deployment.lookups(installation), place)
    for key, answer in asked.items():
        if error := answer.exception():
            log.warning("platform did not say", error=type(error).__name__)
        else:
            answers[key] = answer.result()
    return answers
