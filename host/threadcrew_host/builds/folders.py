"""A build's place on the disk, which lasts from round to round."""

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
    """The agent is given `source` and `home`. The rest is the host's."""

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
        """For one round."""
        return self.path / "round"

    @property
    def passed(self) -> Path:
        """Exists if the last round has passed, so that the deployment has its source."""
        return self.path / "passed"

    @property
    def is_old(self) -> bool:
        """Each round makes and removes `scratch`, and so renews it."""
        return time.time() - self.path.stat().st_mtime > KEPT_FOR_S

    def retire(self) -> None:
        """A paused build may be continued at any time, so source that exists nowhere else stays."""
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
    def lending(self, files: Iterable[Path]) -> Iterator[None]:
        """Copies of the user's files, at the same places in the build's home."""
        try:
            for file in files:
                shutil.copy(file, self._vacated(file))
            yield
        finally:
            self.take_back(files)

    def take_back(self, files: Iterable[Path]) -> None:
        for file in files:
            with suppress(OSError):
                self._vacated(file)

    def _vacated(self, file: Path) -> Path:
        """The agent may have left a link on the way to its place, which the host must not write through."""
        place, (*folders, name) = self.home, file.relative_to(Path.home()).parts
        for folder in folders:
            if (place := place / folder).is_symlink() or not place.is_dir():
                clear(place)
            place.mkdir(exist_ok=True)
        clear(place / name)
        return place / name


def build_folders(home: Home) -> list[BuildFolder]:
    return [BuildFolder(path) for path in sorted(home.path.glob("builds/*"))]
