import re
from collections.abc import Sequence

from threadcrew.domain.files.file import File
from threadcrew.domain.messages.inbound import InboundMessage, Press
from threadcrew.domain.messages.message import Address, Attachment, Author, Message, Quote
from threadcrew.domain.messages.routing import leading_names
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.people.person import OUTSIDER
from threadcrew.domain.task import command_words
from threadcrew.domain.task.commands import parse_button, parse_command
from threadcrew.domain.webchat.rooms import Entry, Room, home_of


def address(room: str, thread: str = "") -> Address:
    return Address("web", "home", room, thread)


def order(entry: int | str) -> str:
    return str(entry).zfill(20)


def key(room: str, entry: Entry) -> str:
    """Return a message's idempotency key. The client chooses the id, so resending makes no second task."""
    return f"{room}:{entry.author}:{entry.client_id}"


def message(room: Room, author: Account, entry: Entry) -> Message:
    identity, where = key(room.id, entry.replace(author=author.id)), address(room.id, entry.thread)
    said = Message(identity, str(entry.id), where, _author(author), entry.text, entry.at, order(entry.id))
    return said.replace(attachments=tuple(map(_attachment, entry.files)))


def quote(quoted: Entry, authors_name: str) -> Quote:
    return Quote(quoted.text, authors_name, str(quoted.id), tuple(map(_attachment, quoted.files)))


def routed(room: Room, said: Message, bots: Sequence[str], *, replies_to_us: bool) -> InboundMessage:
    """Route a message. In a room of several people, only a bot's name, a reply to us or a slash addresses us."""
    text, is_command = _without_slash(said.text)
    if room.bot and not (bots or leading_names(text)[0]):
        bots = (room.bot,)
    is_ours = not room.is_shared or is_command or replies_to_us or bool(bots)
    return InboundMessage(
        said.replace(text=text, bots=tuple(bots)), is_ours, for_another=True, is_direct=not room.is_shared
    )


def pressed(room: Room, author: Account, entry: Entry, client_id: str, value: str, now: float) -> InboundMessage:
    key, where = f"{room.id}:{author.id}:press:{client_id}", address(room.id, entry.thread)
    return InboundMessage(Message(key, "", where, _author(author), "", now, ""), press=Press("", parse_button(value)))


def _author(account: Account) -> Author:
    home = home_of(account.id)
    return Author(account.id, account.name, roles=(OUTSIDER,), home=home) if home else account.author


def _without_slash(text: str) -> tuple[str, bool]:
    """Strip the slash from a command, and return whether it was one. A path such as /etc/hosts is not."""
    if asked := re.match(r"/ask\s+", text):
        return text[asked.end() :], True
    kinds = [kind for _, fits, _ in command_words.ANSWERS for kind in fits]
    is_command = text.startswith("/") and parse_command(text[1:], asked=kinds, has_report=True)
    return (text[1:], True) if is_command else (text, False)


def _attachment(file: File) -> Attachment:
    return file.as_attachment.replace(source=file.id)
