"""A build's folder on the host, which lasts from round to round."""

import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from threadcrew.domain.files.file import safe_name
from threadcrew_host.builds.contents import SOURCE
from threadcrew_host.home import Home
from threadcrew_host.trash import clear

KEPT_FOR_S = 14 * 24 * 3600


@dataclass(frozen=True)
class BuildFolder:
    """The agent can write to `source` and `home`. Only the host uses the rest."""

    path: Path

    @classmethod
    def of(cls, home: Home, context: str) -> "BuildFolder":
        return cls(home.folder("builds") / safe_name(context))

    @property
    def source(self) -> Path:
        return self.path / "source"

    @property
    def home(self) -> Path:
        return self.path / "home"

    @property
    def memory(self) -> Path:
        return self.path / "session.json"

    @property
    def scratch(self) -> Path:
        """The temporary folder of the current round."""
        return self.path / "round"

    @property
    def passed(self) -> Path:
        """A marker file, which exists if the last round passed and so the deployment has the source."""
        return self.path / "passed"

    @property
    def is_old(self) -> bool:
        """Whether no round has run lately. Each creates and removes `scratch`, which updates the folder's mtime."""
        return time.time() - self.path.stat().st_mtime > KEPT_FOR_S

    def retire(self) -> None:
        """Free the folder's space. Undelivered source stays, since a paused build may be continued at any time."""
        if self.passed.exists() or not self.source.exists():
            return clear(self.path)
        for each in (self.home, self.memory):
            clear(each)
        for parent, folders, files in os.walk(self.source):
            if Path(parent) != self.source and SOURCE.leaves_out(Path(parent).name, [*folders, *files]):
                clear(Path(parent))
                folders.clear()
        return self.path.touch()

    @contextmanager
    def for_a_round(self) -> Iterator[None]:
        clear(self.scratch)
        clear(self.passed)
        for folder in (self.scratch, self.home):
            folder.mkdir(parents=True, exist_ok=True)
        try:
            yield
        finally:
            clear(self.scratch)

    @contextmanager
    def with_copies_of(self, files: Iterable[Path]) -> Iterator[None]:
        """Copy the user's files to the same places in the build's home, and remove the copies on exit."""
        try:
            for file in files:
                shutil.copy(file, self._cleared_place(file))
            yield
        finally:
            self.remove_copies(files)

    def remove_copies(self, files: Iterable[Path]) -> None:
        for file in files:
            with suppress(OSError):
                self._cleared_place(file)

    def _cleared_place(self, file: Path) -> Path:
        """Clear a file's place in the build's home, and remove any link that the agent left on the way to it."""
        place, (*folders, name) = self.home, file.relative_to(Path.home()).parts
        for folder in folders:
            if (place := place / folder).is_symlink() or not place.is_dir():
                clear(place)
            place.mkdir(exist_ok=True)
        clear(place / name)
        return place / name


def build_folders(home: Home) -> list[BuildFolder]:
    return [BuildFolder(path) for path in sorted(home.path.glob("builds/*"))]
