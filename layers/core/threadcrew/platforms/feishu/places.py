"""Notes of where messages and direct chats are. A recall or a reaction names no thread, and no direct chat's person."""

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
