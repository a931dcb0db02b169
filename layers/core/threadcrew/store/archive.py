"""Export and import of a table's items, for a move to another stack. Each is DynamoDB JSON with its body inline."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

import msgspec

from threadcrew.domain.bots.bot import BotVersion
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.connections.connection import Connection
from threadcrew.domain.files.file import File
from threadcrew.domain.messages.albums import Album
from threadcrew.domain.messages.deferred import DeferredQueue
from threadcrew.domain.messages.posts import Post
from threadcrew.domain.people.installations import Installation
from threadcrew.domain.people.person import Person
from threadcrew.domain.schedules.schedule import Schedule
from threadcrew.domain.task.task import Task
from threadcrew.domain.triggers.event import DueEvent
from threadcrew.domain.triggers.trigger import Trigger
from threadcrew.domain.webchat.rooms import Room
from threadcrew.store import keys
from threadcrew.store.table import FORMAT, Key

Item = dict[str, dict[str, Any]]
R = TypeVar("R")

DUE_SHARDS, LIST_SHARDS = 8, 4
COUNT = "count_"
"""The prefix of the attributes that hold an item's counters."""


class Archive(Protocol):
    def items(self) -> Iterator[Item]: ...

    def get(self, key: Key) -> Item | None: ...

    def add(self, items: Iterable[Item]) -> list[bool]:
        """Adds items, and returns whether each was new. An existing item is not overwritten."""

    def replace(self, item: Item, version: int) -> None:
        """Raises `Conflict` unless the stored item has that version."""


def add(archive: Archive, items: Sequence[Item]) -> list[bool]:
    added = archive.add(items)
    for item, is_new in zip(items, added, strict=True):
        if not is_new and (imported := room_of(item)):
            _merge_room(archive, imported)
    return added


def _merge_room(archive: Archive, imported: Room) -> None:
    """Advances a room that both stacks have, such as the owner's, past the imported messages, so no id is reused."""
    if (item := archive.get(keys.room(imported.id))) and (ours := room_of(item)):
        both = ours.replace(last=max(ours.last, imported.last), version=max(ours.version, imported.version))
        changed = {"body": {"S": msgspec.json.encode(both).decode()}, "version": {"N": str(both.version)}}
        archive.replace(item | changed, int(item["version"]["N"]))


def due_shard(key: Key) -> int:
    return zlib.crc32(key.partition.encode()) % DUE_SHARDS


def list_shard(key: Key, name: str) -> str:
    return f"{name}#{zlib.crc32(key.partition.encode()) % LIST_SHARDS}"


def key_of(item: Item) -> Key:
    return Key(item["pk"]["S"], item["sk"]["S"])


def portable(item: Item, now: float) -> Item | None:
    """The item as another stack can use it, or None. Tokens do not move, so an installation with its own one ends."""
    if (installation := installation_of(item)) and installation.sealed_credentials:
        ended = installation if installation.ended_by else installation.ended("revoked", now)
        return never_due(item, ended.replace(sealed_credentials=""))
    if (person := person_of(item)) and person.verification.sealed_token:
        body = msgspec.json.encode(person.replace(verification=person.verification.replace(sealed_token=""))).decode()
        return item | {"body": {"S": body}}
    if trigger := trigger_of(item):
        return never_due(item, trigger.replace(sealed_secret=""))
    return None if keys.stays_with_its_stack(key_of(item)) else item


def never_due(item: Item, record: Installation | Schedule | Task | Trigger) -> Item:
    """Replaces an item's record, and removes its due time so that the sweeper ignores it."""
    body = msgspec.json.encode(record).decode()
    return {name: value for name, value in item.items() if not name.startswith("due_")} | {"body": {"S": body}}


def _reader(key_for: Callable[[str], Key], kind: type[R]) -> Callable[[Item], R | None]:
    """Makes a function that gives an item's record, if `key_for` makes its key from the id that ends its partition."""

    prefix, sort = key_for("")

    def read(item: Item) -> R | None:
        return _body(item, kind) if item["sk"]["S"] == sort and item["pk"]["S"].startswith(prefix) else None

    return read


schedule_of = _reader(keys.schedule, Schedule)
installation_of = _reader(keys.installation, Installation)
room_of = _reader(keys.room, Room)
file_of = _reader(keys.file, File)
task_of = _reader(keys.task, Task)
album_of = _reader(keys.album, Album)
person_of = _reader(keys.person, Person)


def bot_version_of(item: Item) -> BotVersion | None:
    return _body(item, BotVersion) if keys.is_bot_version(key_of(item)) else None


def connection_of(item: Item) -> Connection | None:
    is_one = key_of(item) == keys.mcp_connection(key_of(item).sort.removeprefix(keys.MCP_CONNECTION))
    return _body(item, Connection) if is_one else None


def trigger_of(item: Item) -> Trigger | None:
    is_one = key_of(item) == keys.trigger(key_of(item).sort.removeprefix(keys.TRIGGER))
    return _body(item, Trigger) if is_one else None


def due_event_of(item: Item) -> DueEvent | None:
    key = key_of(item)
    is_one = key.partition.startswith(keys.EVENTS_OF) and key.sort.startswith(keys.due_event("").sort)
    return _body(item, DueEvent) if is_one else None


def copied_card(item: Item) -> Card | None:
    is_one = key_of(item).partition == keys.card().partition and key_of(item).sort.startswith(keys.ROOM_INDEX)
    return _body(item, Card) if is_one else None


def post_of(item: Item) -> Post | None:
    is_one = key_of(item).partition.startswith(keys.OUTBOX) and key_of(item).sort.startswith(keys.post("").sort)
    return _body(item, Post) if is_one else None


def deferred_of(item: Item) -> DeferredQueue | None:
    is_one = key_of(item) == keys.deferred(key_of(item).sort.removeprefix(keys.DEFERRED))
    return _body(item, DeferredQueue) if is_one else None


def _body(item: Item, kind: type[R]) -> R:
    return msgspec.json.decode(item["body"]["S"], type=kind)


def marker(name: str) -> Item:
    """An item that records only that something has been done."""
    key = keys.claim(name)
    return {"pk": {"S": key.partition}, "sk": {"S": key.sort}, "format": {"N": str(FORMAT)}, "body": {"S": "null"}}


def is_due(item: Item) -> bool:
    """Whether the item is unfinished work for the sweeper. An installation's periodic check does not count."""
    return "due_at" in item and installation_of(item) is None
