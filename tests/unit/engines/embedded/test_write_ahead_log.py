"""On one machine, a replaced body also has to leave SQLite's write-ahead log."""

import time
from contextlib import closing

import pytest

from threadcrew.engines.embedded.database import Database
from threadcrew.engines.embedded.table import SqliteTable
from threadcrew.store.table import Key, Put

KEY = Key("A", "B")


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path / "table.db")) as opened:
        yield opened


def test_no_file_holds_a_replaced_body_afterwards(database, tmp_path):
    def holders():
        return [path.name for path in tmp_path.iterdir() if b"XYLOPHONE" in path.read_bytes()]

    table = SqliteTable(database)
    table.write([Put(KEY, b"XYLOPHONE")])
    table.write([Put(KEY, b"1")])
    assert holders()
    list(table.drop_unused_bodies(time.time(), None))
    assert (holders(), table.get(KEY)) == ([], b"1")


def test_it_does_not_wait_for_a_snapshot(database):
    table = SqliteTable(database)
    table.write([Put(KEY, b"1")])
    with database.snapshot() as snapshot:
        snapshot.execute("SELECT * FROM items").fetchall()
        table.write([Put(KEY, b"2")])
        began = time.monotonic()
        list(table.drop_unused_bodies(time.time(), None))
        assert time.monotonic() - began < 10
