"""The journal keeps each step on the disk, from before it runs until the deployment has its outcome."""

from pathlib import Path

from threadcrew.domain.record import Record
from threadcrew.wire.messages import Outcome
from threadcrew_host.home import Home, load, save


class Entry(Record, frozen=True):
    task: str
    attempt: int
    bot: str
    context: str
    outcome: Outcome | None = None
    trays: str = ""
    """The path of the step's directories, recorded before they are created."""
    workspace: str = ""
    """The bot's id, if it is a created bot."""
    build: str = ""
    """A label such as "shop v2, round 1", if the step is a build's round."""


class Journal:
    def __init__(self, home: Home) -> None:
        self._folder = home.folder("journal")

    def entries(self) -> list[Entry]:
        return [entry for path in sorted(self._folder.glob("*.json")) if (entry := load(path, Entry))]

    def write(self, entry: Entry) -> None:
        save(self._path(entry), entry)

    def forget(self, entry: Entry) -> None:
        self._path(entry).unlink(missing_ok=True)

    def _path(self, entry: Entry) -> Path:
        return self._folder / f"{entry.task}-{entry.attempt}.json"
