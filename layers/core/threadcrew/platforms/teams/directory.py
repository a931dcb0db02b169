"""Stores the ids and service addresses that only activities give, as notes whose names only this module knows."""

from typing import TYPE_CHECKING, NamedTuple

from threadcrew.domain.messages.message import Address
from threadcrew.domain.messages.notes import Note
from threadcrew.platforms.teams import ids

if TYPE_CHECKING:
    from threadcrew.platforms.notes import Notes
    from threadcrew.platforms.teams.activities import Activity

_OF_A_PERSON = ("message", "invoke")
_OF_AN_INSTALL = ("installationUpdate", "conversationUpdate")


def notes_of(activity: "Activity", address: Address) -> list[Note]:
    """A personal chat is noted only from its person's own words or press: an admin may have installed the app."""
    person = activity.sender.author
    noted = {"service": activity.service_url} if activity.type in _OF_AN_INSTALL else {}
    if activity.type in (*_OF_A_PERSON, *_OF_AN_INSTALL):
        noted[f"service:{address.room}"] = activity.service_url
    if activity.type in (*_OF_A_PERSON, "messageReaction") and not person.is_app:
        noted[f"user:{person.id}"] = activity.sender.id
        if activity.is_personal:
            noted[f"chat:{person.id}"] = activity.conversation.id
        else:
            noted[f"seen:{person.id}"] = ids.shared_address(address.installation, activity.conversation.id).room
    return [Note(address.installation, name, value) for name, value in noted.items()]


class Directory(NamedTuple):
    """Reads the notes of an address's tenant. What is not known is ""."""

    notes: "Notes"

    def own_service_url(self, place: Address) -> str:
        return self.notes.get(place.installation, f"service:{place.room}")

    def service_url(self, place: Address) -> str:
        return self.own_service_url(place) or self.notes.get(place.installation, "service")

    def user_id(self, place: Address, person: str) -> str:
        """The `29:` id that a person has for our bot."""
        return self.notes.get(place.installation, f"user:{person}")

    def last_room(self, place: Address, person: str) -> str:
        return self.notes.get(place.installation, f"seen:{person}")

    def chat(self, place: Address, person: str) -> str:
        """Teams' id for a person's personal chat with us."""
        return self.notes.get(place.installation, f"chat:{person}")

    def keep_chat(self, place: Address, person: str, chat: str) -> None:
        self.notes.keep([Note(place.installation, f"chat:{person}", chat)])
