"""The API's representation of a message."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import BaseModel, Field

from threadcrew.api.fields import Time, from_record
from threadcrew.domain.files import file as files
from threadcrew.domain.messages.posts import Status
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.webchat.rooms import CardKind, Entry, home_of
from threadcrew.store import Store

_LONGEST_EXCERPT = 200


class Sender(BaseModel):
    kind: Literal["person", "bot", "threadcrew"]
    id: str = Field(description="An account's id, a person's address, or a bot's name.")
    name: str
    home: str | None = Field(description="Their deployment, unless it is this one. Always show it with the name.")


class File(BaseModel):
    id: str
    name: str
    media_type: str = Field(description="The type that the file's sender declared.")
    size: int
    sha256: str
    is_elsewhere: bool = Field(
        False, description="It is at another deployment, and is fetched and checked at its first download."
    )

    @classmethod
    def of(cls, file: files.File) -> Self:
        return from_record(cls, file, is_elsewhere=bool(file.home))


class Quoted(BaseModel):
    id: int
    sender: Sender | None = Field(description="Null once it is gone.")
    excerpt: str


class Button(BaseModel):
    label: str
    value: str


class Message(BaseModel):
    id: int = Field(description="Counts up in its room. It is 0 for one that is pending in a mirror.")
    version: int = Field(description="The room's, after its last change. Of two copies, keep the later.")
    at: Time
    sender: Sender
    text: str = Field(description="Markdown, from anyone: sanitise it.")
    thread: str
    client_id: str | None
    task: str | None = Field(description="The task that the message started, or belongs to.")
    statuses: list[Status] = Field(description="The statuses that a request has shown, in order.")
    mentions: list[str] = Field(description="Accounts and addresses.")
    quote: Quoted | None
    files: list[File]
    card: CardKind | None
    buttons: list[Button]
    room: str | None = Field(description="The task room that a `room` card leads to.")
    growing: bool = Field(description="A bot is still writing it.")
    unheeded: bool = Field(description="You have meant it for a bot, as a guest, and it has started nothing.")
    refusal: str | None = Field(description="Markdown: why a bot that had taken your request, as a guest, refused it.")
    edited_at: Time | None
    removed: Literal["recalled", "deleted"] | None


def shown(store: Store, room: str, entries: list[Entry], to: Account) -> list[Message]:
    """Converts entries to messages. Names and quotes are looked up now, so that they are never stale."""
    quoted = store.rooms.entries(room, (entry.quote for entry in entries if entry.quote))
    people = store.accounts.named(each.author for each in (*entries, *quoted.values()) if each.sender == "person")
    return [_message(entry.as_seen_by(to.id), quoted.get(entry.quote or 0), people) for entry in entries]


def _message(entry: Entry, quoted: Entry | None, people: Mapping[str, Account]) -> Message:
    return from_record(
        Message,
        entry,
        version=entry.changed,
        sender=_sender(entry, people),
        client_id=entry.client_id or None,
        task=entry.task or None,
        quote=_quoted(entry.quote, quoted, people) if entry.quote else None,
        files=list(map(File.of, entry.files)),
        buttons=[Button(label=label, value=value) for label, value in entry.buttons],
        room=entry.room or None,
        growing=entry.is_growing,
        unheeded=entry.is_unheeded,
        refusal=entry.refusal or None,
    )


def _quoted(id_: int, entry: Entry | None, people: Mapping[str, Account]) -> Quoted:
    if entry is None or entry.removed:
        return Quoted(id=id_, sender=None, excerpt="")
    return Quoted(id=id_, sender=_sender(entry, people), excerpt=entry.summary[:_LONGEST_EXCERPT])


def _sender(entry: Entry, people: Mapping[str, Account]) -> Sender:
    if home := home_of(entry.author):
        id_ = entry.author if entry.sender == "person" else f"{entry.name}.{home}"
        return Sender(kind=entry.sender, id=id_, name=entry.name, home=home)
    account = people.get(entry.author) if entry.sender == "person" else None
    name = account.name if account else entry.author or "Threadcrew"
    return Sender(kind=entry.sender, id=entry.author, name=name, home=None)
