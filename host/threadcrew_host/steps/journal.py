"""Each step is on the disk from before it runs until the deployment has its outcome."""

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
    """Their folder, from before it is made."""
    workspace: str = ""
    """The id of its bot, if that is a created one."""
    build: str = ""
    """If it is a round of one: of what, in words."""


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
