"""How a trigger's room is written: `slack:C012AB3CD`, or with its installation, `discord:SERVER:CHANNEL`."""

from collections.abc import Mapping

from threadcrew.domain.messages.message import ROOM_ID, Address, place_of, platform_of
from threadcrew.domain.settings import App

ROOM = rf"[a-z]+(@[\w-]+)?(:[\w-]+)?:{ROOM_ID}"


def address_of(room: str, apps: Mapping[str, App]) -> Address | None:
    """Returns None if the room's app has no installation or several, and the name does not say which is meant."""
    key, *place, room_id = room.split(":")
    if (app := apps.get(key)) is None:
        return None
    if place:
        return Address(platform_of(key), app.installation(place[0]), room_id)
    fitting = [each for each in app.installations if place_of(each) == room_id] or app.installations
    return Address(platform_of(key), fitting[0], room_id) if len(fitting) == 1 else None
