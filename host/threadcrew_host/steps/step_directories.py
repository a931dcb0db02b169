"""A step's files on this machine: a folder for those that it is given, and one for those that it makes."""

import asyncio
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from threadcrew.domain.files.file import MAX_FILE_BYTES, MAX_FILES, MB, File, Unread, safe_name
from threadcrew.domain.text.redaction import redact
from threadcrew.prompts.texts import TEXTS
from threadcrew.wire.messages import Outcome
from threadcrew_host.link import Declined
from threadcrew_host.steps.requests import Requests
from threadcrew_host.steps.text_files import without_secrets
from threadcrew_host.trash import Trash, clear

PREFIX = ".threadcrew-"


class StepDirectories:
    """The folders lie in the agent's directory, where it needs no permission, and are removed with the step."""

    def __init__(self, directory: Path, step: str, requests: Requests) -> None:
        self.folder = directory.resolve() / f"{PREFIX}{safe_name(step)}"
        self.out = self.folder / "out"
        self.given: dict[File, Path] = {}
        self.renditions: dict[str, Path] = {}
        """The paths of the texts and images that the deployment made of the given files, by id."""
        self.unfetched: list[Unread] = []
        self.sent: list[Path] = []
        self._requests = requests
        self._numbers = count(1)

    async def fill(self, files: Iterable[File]) -> None:
        clear(self.folder)
        self.folder.mkdir(mode=0o700)
        (self.folder / ".gitignore").write_text("*\n")
        self.out.mkdir()
        for file in files:
            await self.add(file)

    async def add(self, file: File) -> None:
        if file in self.given:
            return
        number = next(self._numbers)
        (path := self.folder / "in" / str(number) / safe_name(file.name)).parent.mkdir(parents=True)
        try:
            await self._requests.fetch(file, path)
            for made in file.with_its_renditions[1:]:
                self.renditions[made.id] = path.parent.with_name(f"{number}-{safe_name(made.name)}")
                await self._requests.fetch(made, self.renditions[made.id])
            self.given[file] = path
        except Declined:
            self.unfetched.append(Unread(file.name, "unfetched"))

    def places(self, file: File) -> str:
        """Tells an agent where a file is."""
        words = TEXTS["files"]
        if file not in self.given:
            return str(words["unfetched"])
        converted = (words["converted"].format(path=self.renditions[each.id]) for each in file.with_its_renditions[1:])
        return "\n".join([words["saved"].format(path=self.given[file]), *converted])

    def chunks(self, file: File, part: File) -> Iterator[bytes]:
        with (self.given[file] if part.id == file.id else self.renditions[part.id]).open("rb") as content:
            yield from iter(lambda: content.read(MB), b"")

    async def hand_in(self, outcome: Outcome, secrets: Sequence[str]) -> Outcome:
        """Upload the agent's files. Links are skipped, since one could lead anywhere on this machine."""
        sent: list[str] = []
        unsent = []
        for path in _entries(self.out):
            with suppress(Declined, OSError):
                is_plain = path.is_file() and path.resolve() == path
                if is_plain and len(sent) < MAX_FILES and 0 < path.stat().st_size <= MAX_FILE_BYTES:
                    sent.append(await self._send(path, len(sent), secrets))
                    continue
            unsent.append(safe_name(redact(path.name, secrets)))
        return outcome.replace(
            files=tuple(sent), unread=(*outcome.unread, *self.unfetched), unsent=tuple(unsent[:MAX_FILES])
        )

    async def _send(self, path: Path, number: int, secrets: Sequence[str]) -> str:
        """Upload a file without its secrets. One that was sent unchanged is noted, so that it skips the trash."""
        with tempfile.TemporaryDirectory() as scratch:
            clean = await asyncio.to_thread(without_secrets, path, Path(scratch), secrets)
            file = await self._requests.send(clean, number, redact(path.name, secrets))
        self.sent += [path] if clean == path else []
        return file


def put_away(folder: Path, trash: Trash, label: str, sent: Iterable[Path] = ()) -> None:
    """Remove a step's directories. The agent's files go to the trash, unless all of them were sent."""
    if not folder.is_symlink() and set(_entries(folder / "out")) - set(sent):
        trash.put(folder / "out", label)
    clear(folder)


def _entries(path: Path) -> Iterator[Path]:
    """Yield the files below a path. A folder that is behind a link, or cannot be listed, counts as one file."""
    try:
        inside = sorted(path.iterdir()) if os.path.realpath(path) == str(path) else None
    except FileNotFoundError:
        return
    except OSError:
        inside = None
    yield from [path] if inside is None else (entry for each in inside for entry in _entries(each))
