"""The rows of the SQLite table as an export's items."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

from threadcrew.engines.embedded.database import Database
from threadcrew.engines.embedded.table import PUT
from threadcrew.store.archive import COUNT, Item, due_shard, key_of, list_shard
from threadcrew.store.table import Conflict, Key

_ADD = PUT.replace("OR REPLACE", "OR IGNORE")


class SqliteArchive:
    def __init__(self, database: Database) -> None:
        self._database = database

    def items(self) -> Iterator[Item]:
        with self._database.snapshot() as connection:
            yield from (_item(*row) for row in connection.execute("SELECT * FROM items"))

    def get(self, key: Key) -> Item | None:
        rows = self._database.read("SELECT * FROM items WHERE pk = ? AND sk = ?", key)
        return _item(*rows[0]) if rows else None

    def add(self, items: Iterable[Item]) -> list[bool]:
        rows = list(map(_row, items))
        return self._database.write(lambda connection: [connection.execute(_ADD, row).rowcount == 1 for row in rows])

    def replace(self, item: Item, version: int) -> None:
        def work(connection: sqlite3.Connection) -> None:
            stored = connection.execute("SELECT version FROM items WHERE pk = ? AND sk = ?", key_of(item)).fetchone()
            if stored != (version,):
                raise Conflict
            connection.execute(PUT, _row(item))

        self._database.write(work)


def _item(
    pk: str,
    sk: str,
    format_: int,
    version: int | None,
    due_at: float | None,
    expires_at: int | None,
    listed_in: str | None,
    listed_at: float | None,
    counts: str | None,
    body: bytes | None,
) -> Item:
    key = Key(pk, sk)
    texts = {"pk": pk, "sk": sk, "body": body and body.decode(), "listed_in": listed_in and list_shard(key, listed_in)}
    numbers = {
        "format": format_,
        "version": version,
        "due_at": due_at,
        "due_shard": None if due_at is None else due_shard(key),
        "expires_at": expires_at,
        "listed_at": listed_at,
        **{COUNT + name: count for name, count in json.loads(counts or "{}").items()},
    }
    item = {name: {"S": text or ""} for name, text in texts.items() if text is not None}
    return item | {name: {"N": repr(each).removesuffix(".0")} for name, each in numbers.items() if each is not None}


def _row(item: Item) -> tuple[object, ...]:
    def number(name: str, kind: Any = int) -> object:
        return kind(item[name]["N"]) if name in item else None

    counts = {name.removeprefix(COUNT): number(name) for name in item if name.startswith(COUNT)}
    return (
        *key_of(item),
        number("format"),
        number("version"),
        number("due_at", float),
        number("expires_at"),
        item["listed_in"]["S"].rpartition("#")[0] if "listed_in" in item else None,
        number("listed_at", float),
        json.dumps(counts) if counts else None,
        item["body"]["S"].encode() if "body" in item else None,
    )
