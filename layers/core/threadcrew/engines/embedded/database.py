"""The SQLite file. The engine and any number of commands may have it open at once."""

import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from threadcrew.store.table import NewerFormat

T = TypeVar("T")
Work = Callable[[sqlite3.Connection], T]

_VERSION = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS items (
    pk TEXT NOT NULL, sk TEXT NOT NULL, format INTEGER NOT NULL, version INTEGER,
    due_at REAL, expires_at INTEGER, listed_in TEXT, listed_at REAL, counts TEXT, body BLOB,
    PRIMARY KEY (pk, sk)
);
CREATE INDEX IF NOT EXISTS due ON items (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS expiry ON items (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX IF NOT EXISTS lists ON items (listed_in, listed_at, pk, sk) WHERE listed_in IS NOT NULL;
CREATE TABLE IF NOT EXISTS secrets (name TEXT PRIMARY KEY, encrypted BLOB NOT NULL);
PRAGMA user_version = {_VERSION};
COMMIT;
"""
_SETTINGS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;  -- a commit is on the disk when it returns
PRAGMA fullfsync = ON;  -- on macOS too
PRAGMA secure_delete = ON;
PRAGMA journal_size_limit = 16777216;
"""
_WAIT_FOR_OTHERS_S = 20


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer = self._connect()
        if (version := self._writer.execute("PRAGMA user_version").fetchone()[0]) > _VERSION:
            raise NewerFormat
        self._writer.executescript(_SETTINGS + ("" if version else _SCHEMA))
        self._reader = self._connect()
        self._reading, self._writing = threading.Lock(), threading.Lock()
        self._pending = deque[tuple[Work[Any], Future[Any]]]()

    def read(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        with self._reading:
            return self._reader.execute(statement, values).fetchall()

    def write(self, work: Work[T]) -> T:
        """Runs `work` atomically, and returns once it is on disk. Concurrent writers share one commit."""
        outcome = Future[T]()
        self._pending.append((work, outcome))
        with self._writing:
            if not outcome.done():
                self._commit([self._pending.popleft() for _ in range(len(self._pending))])
        return outcome.result()

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """A connection that sees the database as it is at its first read, whatever is written meanwhile."""
        with closing(self._connect()) as connection:
            connection.execute("BEGIN")
            yield connection

    def empty_log(self) -> None:
        """Moves the write-ahead log into the main file. Closing would do that too, but ignore a full disk."""
        with self._writing:
            if self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("another process is reading it")

    def try_emptying_log(self) -> None:
        """Empties the write-ahead log unless a snapshot or a process is using it: waiting would block all writers."""
        with self._reading, self._writing:
            self._writer.execute("PRAGMA busy_timeout = 0")
            try:
                self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            finally:
                self._writer.execute(f"PRAGMA busy_timeout = {_WAIT_FOR_OTHERS_S * 1000}")

    def close(self) -> None:
        with self._reading, self._writing:
            self._reader.close()
            self._writer.close()

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._path, _WAIT_FOR_OTHERS_S, isolation_level=None, check_same_thread=False)

    def _commit(self, group: list[tuple[Work[Any], Future[Any]]]) -> None:
        """Reports results only after the commit, since even a conflict may depend on another write in the group."""
        try:
            with self._writer:
                self._writer.execute("BEGIN IMMEDIATE")
                reports = [self._run(work, outcome) for work, outcome in group]
        except BaseException as error:
            reports = [partial(outcome.set_exception, error) for _, outcome in group]
        for report in reports:
            report()

    def _run(self, work: Work[T], outcome: Future[T]) -> Callable[[], None]:
        self._writer.execute("SAVEPOINT work")
        try:
            return partial(outcome.set_result, work(self._writer))
        except sqlite3.OperationalError:  # such as a full disk, after which SQLite may have undone the whole group
            raise
        except Exception as error:
            self._writer.execute("ROLLBACK TO work")
            return partial(outcome.set_exception, error)
