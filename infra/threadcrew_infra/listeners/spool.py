import asyncio
import logging
import sqlite3
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from threadcrew_infra.problem import Problem

MOST_EVENTS = 10_000

log = logging.getLogger(__name__)


class Spool:
    """A durable queue of the events that have been received, and that the ingress has not yet stored."""

    def __init__(self, path: Path, most: int = MOST_EVENTS) -> None:
        path.touch(mode=0o600)
        self._database = sqlite3.connect(path, isolation_level=None)
        try:
            self._database.executescript(
                "PRAGMA secure_delete = ON; CREATE TABLE IF NOT EXISTS events (number INTEGER PRIMARY KEY, body TEXT)"
            )
        except sqlite3.DatabaseError as error:
            self.close()
            raise Problem(f"{path} cannot be used ({error}). Move it away, and a new one is made.") from None
        self._most = most
        self._has_news = asyncio.Event()
        self._unwritten = deque[str]()
        """The newest events, kept in memory while the disk refuses writes."""
        self._passed = 0
        """The number of the last forwarded event, while the disk refuses to delete it."""

    def add(self, body: str) -> None:
        """Append an event. A full spool drops the new one, since the oldest may be in flight."""
        if self._database.execute("SELECT count(*) FROM events").fetchone()[0] + len(self._unwritten) >= self._most:
            log.error("An event is lost, because %d already wait for the ingress.", self._most)
            return
        self._unwritten.append(body)
        self._has_news.set()
        try:
            while self._unwritten:
                self._database.execute("INSERT INTO events (body) VALUES (?)", [self._unwritten[0]])
                self._unwritten.popleft()
        except sqlite3.OperationalError as error:
            log.error("An event waits in memory, because the disk does not take it (%s).", error)

    async def oldest(self) -> str:
        while not ((row := self._oldest_row()) or self._unwritten):
            self._has_news.clear()
            await self._has_news.wait()
        return str(row[1]) if row else self._unwritten[0]

    def drop_oldest(self) -> None:
        if (row := self._oldest_row()) is None:
            self._unwritten.popleft()
            return
        self._passed = row[0]
        with suppress(sqlite3.OperationalError):
            self._database.execute("DELETE FROM events WHERE number <= ?", [self._passed])
            self._passed = 0

    def _oldest_row(self) -> Any:
        query = "SELECT number, body FROM events WHERE number > ? ORDER BY number LIMIT 1"
        return self._database.execute(query, [self._passed]).fetchone()

    def close(self) -> None:
        self._database.close()
