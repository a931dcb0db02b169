"""Notes of what Feishu says only once: where messages and direct chats are, and when a group last had a newcomer.

A recall or a reaction names no thread, and no direct chat's person. No call gives the time at which a member joined.
"""

from typing import TYPE_CHECKING, NamedTuple

from threadcrew.domain.messages.message import Address, Message
from threadcrew.domain.messages.notes import Note
from threadcrew.platforms.feishu.messages import is_direct

if TYPE_CHECKING:
    from threadcrew.platforms.notes import Notes


class Placed(NamedTuple):
    address: Address
    sent_at: float


def notes_of(message: Message, chat_id: str) -> list[Note]:
    address, installation = message.address, message.address.installation
    place = Note(installation, f"message {message.id}", f"{address.room} {address.thread} {message.sent_at}", True)
    both_ways = {f"chat of {address.room}": chat_id, f"room of {chat_id}": address.room} if is_direct(address) else {}
    return [place, *(Note(installation, name, value) for name, value in both_ways.items())]


def of_message(notes: "Notes", place: Address, message_id: str) -> Placed | None:
    if not (note := notes.get(place.installation, f"message {message_id}")):
        return None
    room, thread, sent_at = note.split(" ")
    return Placed(place.replace(room=room, thread=thread), float(sent_at))


def room_of(notes: "Notes", place: Address, chat_id: str) -> Address:
    """The address of a chat in the installation of `place`."""
    return place.replace(room=notes.get(place.installation, f"room of {chat_id}") or chat_id, thread="")


def chat_of(notes: "Notes", place: Address) -> str:
    """Feishu's id for a room. It is "" for a direct chat in which its person has never written."""
    return notes.get(place.installation, f"chat of {place.room}") if is_direct(place) else place.room


def note_of_join(group: Address, at: float) -> Note:
    return Note(group.installation, f"newcomer in {group.room}", f"{at:020.3f}", only_grows=True)


def shared_since(notes: "Notes", room: Address) -> float:
    """The time from which all members can read a room's messages, and the threads under them.

    Feishu does not say whether a group hides its history from newcomers, so assume that it does. Such a group also
    hides it from the bot, so only people who joined after the bot count, and each of those joins is an event.
    """
    return float(notes.get(room.installation, f"newcomer in {room.room}") or 0)
