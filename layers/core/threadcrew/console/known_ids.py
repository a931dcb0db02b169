"""Refuses an id of a person or a room that could match nobody, such as a name that was typed in its place.

The web chat's ids can be looked up.
Another platform's person or room may not have spoken yet, so there the form decides.
"""

import re
from collections.abc import Iterable

from threadcrew.domain.denials import Denial
from threadcrew.store import Store

_WEB = "web"
_AT_SLACK = r"(?=.*[0-9]|.{8})[A-Z0-9]{2,30}"
"""After its first letter. A short word in capitals is no id."""
_PEOPLE = {"slack": f"[UW]{_AT_SLACK}", "telegram": "(chat-)?[1-9][0-9]{0,19}", "discord": "[1-9][0-9]{0,19}"}
_ROOMS = {"slack": f"[CDG]{_AT_SLACK}", "telegram": "-?[1-9][0-9]{0,19}", "discord": "[1-9][0-9]{0,19}"}
_ADVICE = "Choose from the list, or give an id of Slack, Telegram or Discord."


def platforms_of_person(id_: str) -> list[str]:
    """The other platforms on which someone could have this id."""
    return [platform for platform, form in _PEOPLE.items() if re.fullmatch(form, id_)]


def check_people(store: Store, ids: Iterable[str], field: str) -> None:
    for id_ in sorted(ids):
        if not (platforms_of_person(id_) or _has_an_account(store, id_)):
            raise Denial("invalid", "unknown_person", f"Nobody has the id {id_}. {_ADVICE}", field=field)


def check_rooms(store: Store, ids: Iterable[str], field: str, platform: str | None = None) -> None:
    """Without a `platform`, a room of any will do."""
    platforms = [platform] if platform else [*_ROOMS, _WEB]
    for id_ in sorted(ids):
        if not any(_could_be_a_room(store, each, id_) for each in platforms):
            raise Denial("invalid", "unknown_room", f"No room has the id {id_}. {_ADVICE}", field=field)


def _has_an_account(store: Store, id_: str) -> bool:
    account = store.accounts.get(id_)
    return account is not None and not store.person(account.identity).removed


def _could_be_a_room(store: Store, platform: str, id_: str) -> bool:
    if platform != _WEB:
        return re.fullmatch(_ROOMS[platform], id_) is not None
    room = store.rooms.get(id_)
    return room is not None and room.closed_at is None
