"""All of a table's items, for moving them to another stack. Each is DynamoDB's own JSON, with its body inside."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

import msgspec

from threadcrew.domain.bots.bot import BotVersion
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.files.file import File
from threadcrew.domain.messages.albums import Album
from threadcrew.domain.messages.deferred import DeferredQueue
from threadcrew.domain.messages.posts import Post
from threadcrew.domain.people.installations import Installation
from threadcrew.domain.people.person import Person
from threadcrew.domain.schedules.schedule import Schedule
from threadcrew.domain.task.task import Task
from threadcrew.domain.webchat.rooms import Room
from threadcrew.store import keys
from threadcrew.store.table import FORMAT, Key

Item = dict[str, dict[str, Any]]
R = TypeVar("R")

DUE_SHARDS, LIST_SHARDS = 8, 4
COUNT = "count_"
"""Before the name of each of an item's counts."""


class Archive(Protocol):
    def items(self) -> Iterator[Item]: ...

    def get(self, key: Key) -> Item | None: ...

    def add(self, items: Iterable[Item]) -> list[bool]:
        """False for each whose key the table has already. That item then stays."""

    def replace(self, item: Item, version: int) -> None:
        """Raises `Conflict` unless the stored item has that version."""


def add(archive: Archive, items: Sequence[Item]) -> list[bool]:
    added = archive.add(items)
    for item, is_new in zip(items, added, strict=True):
        if not is_new and (coming := room_of(item)):
            _make_way(archive, coming)
    return added


def _make_way(archive: Archive, coming: Room) -> None:
    """Both stacks have the owner's room. Ours has to count the messages that come, or its next id is taken."""
    if (item := archive.get(keys.room(coming.id))) and (ours := room_of(item)):
        both = ours.replace(last=max(ours.last, coming.last), version=max(ours.version, coming.version))
        changed = {"body": {"S": msgspec.json.encode(both).decode()}, "version": {"N": str(both.version)}}
        archive.replace(item | changed, int(item["version"]["N"]))


def due_shard(key: Key) -> int:
    return zlib.crc32(key.partition.encode()) % DUE_SHARDS


def list_shard(key: Key, name: str) -> str:
    return f"{name}#{zlib.crc32(key.partition.encode()) % LIST_SHARDS}"


def key_of(item: Item) -> Key:
    return Key(item["pk"]["S"], item["sk"]["S"])


def portable(item: Item, now: float) -> Item | None:
    """As much of it as is good in another stack. No token is, so an installation with one of its own ends."""
    if (installation := installation_of(item)) and installation.sealed_credentials:
        ended = installation if installation.ended_by else installation.ended("revoked", now)
        return never_due(item, ended.replace(sealed_credentials=""))
    if (person := _person_of(item)) and person.verification.sealed_token:
        body = msgspec.json.encode(person.replace(verification=person.verification.replace(sealed_token=""))).decode()
        return item | {"body": {"S": body}}
    return None if keys.stays_with_its_stack(key_of(item)) else item


def never_due(item: Item, record: Installation | Schedule | Task) -> Item:
    """The item with another record in it, for which the sweeper has nothing to do."""
    body = msgspec.json.encode(record).decode()
    return {name: value for name, value in item.items() if not name.startswith("due_")} | {"body": {"S": body}}


def schedule_of(item: Item) -> Schedule | None:
    is_one = key_of(item) == keys.schedule(key_of(item).partition.removeprefix(keys.SCHEDULE))
    return _body(item, Schedule) if is_one else None


def installation_of(item: Item) -> Installation | None:
    is_one = key_of(item) == keys.installation(key_of(item).partition.removeprefix(keys.INSTALLATION))
    return _body(item, Installation) if is_one else None


def _person_of(item: Item) -> Person | None:
    is_one = key_of(item) == keys.person(key_of(item).partition.removeprefix(keys.person("").partition))
    return _body(item, Person) if is_one else None


def room_of(item: Item) -> Room | None:
    is_one = key_of(item) == keys.room(key_of(item).partition.removeprefix(keys.WEB_ROOM))
    return _body(item, Room) if is_one else None


def bot_version_of(item: Item) -> BotVersion | None:
    return _body(item, BotVersion) if keys.is_bot_version(key_of(item)) else None


def copied_card(item: Item) -> Card | None:
    is_one = key_of(item).partition == keys.card().partition and key_of(item).sort.startswith(keys.ROOM_INDEX)
    return _body(item, Card) if is_one else None


def file_of(item: Item) -> File | None:
    is_one = key_of(item) == keys.file(key_of(item).partition.removeprefix(keys.FILE))
    return _body(item, File) if is_one else None


def task_of(item: Item) -> Task | None:
    is_one = key_of(item) == keys.task(key_of(item).partition.removeprefix(keys.TASK))
    return _body(item, Task) if is_one else None


def post_of(item: Item) -> Post | None:
    is_one = key_of(item).partition.startswith(keys.OUTBOX) and key_of(item).sort.startswith(keys.post("").sort)
    return _body(item, Post) if is_one else None


def album_of(item: Item) -> Album | None:
    is_one = key_of(item) == keys.album(key_of(item).partition.removeprefix(keys.ALBUM))
    return _body(item, Album) if is_one else None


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
    """Whether it is work that the sweeper will take up. An installation is only due for a check."""
    return "due_at" in item and installation_of(item) is None
