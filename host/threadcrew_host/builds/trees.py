"""Reads a directory that someone else may still be changing, and never by way of a link."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from threadcrew.domain.builds.contracts import CauseKind
from threadcrew.domain.files.file import MB
from threadcrew_host.builds import contents
from threadcrew_host.builds.contents import Entry, Listing, Rules, Unfit
from threadcrew_host.builds.evidence import Fault

# Without O_NONBLOCK, opening a pipe waits for a writer.
_OPEN_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
_CAUSES: dict[int | None, CauseKind] = {errno.ENOENT: "missing", errno.ELOOP: "link_in_site"}


@dataclass(frozen=True)
class Tree:
    directory: Path
    folder: str = "."
    """The subfolder of `directory` to read."""

    def listing(self, rules: Rules) -> Listing:
        if (folder := PurePosixPath(self.folder)).is_absolute() or ".." in folder.parts:
            raise Unfit(Fault("bad_path", f"{self.folder} is outside the directory.", self.folder))
        left_out: list[str] = []

        def walk(parent: str, names: list[str], is_dependency: bool) -> Iterator[Entry]:
            for path, name in ((parent + name, name) for name in names if not contents.is_always_left_out(name)):
                entry = self._entry(path).replace(is_dependency=is_dependency)
                inside = self._names(path) if entry.is_folder else []
                is_special = not (entry.is_file or entry.is_folder or entry.is_link)
                if is_special or (entry.is_folder and rules.leaves_out(name, inside)):
                    left_out.append(path + "/" * entry.is_folder)
                    continue
                yield entry
                yield from walk(f"{path}/", inside, is_dependency or contents.holds_dependencies(name, inside))

        entries = contents.validated(walk("", self._names("."), False), rules)
        if not any(entry.is_file for entry in entries):
            raise Unfit(Fault("empty", "There is no file in it."))
        return Listing(entries, left_out)

    def read(self, entry: Entry) -> Iterator[bytes]:
        with self._opened(entry.path) as descriptor:
            is_plain, left = stat.S_ISREG(os.fstat(descriptor).st_mode), entry.size
            while is_plain and (chunk := os.read(descriptor, min(MB, left + 1))) and (left := left - len(chunk)) >= 0:
                yield chunk
        if left or not is_plain:
            raise Unfit(Fault("unreadable", f"{entry.path} changed while it was packed.", entry.path))

    def _names(self, folder: str) -> list[str]:
        with self._opened(folder) as descriptor:
            return sorted(each.name for each in os.scandir(descriptor))

    def _entry(self, path: str) -> Entry:
        parent, _, name = path.rpartition("/")
        with self._opened(parent) as descriptor:
            status = os.lstat(name, dir_fd=descriptor)
            if stat.S_ISLNK(status.st_mode):
                return Entry(path, stat.S_IFLNK | 0o777, target=os.readlink(name, dir_fd=descriptor))
        size = status.st_size if stat.S_ISREG(status.st_mode) else 0
        return Entry(path, stat.S_IFMT(status.st_mode) | status.st_mode & 0o777, size)

    @contextmanager
    def _opened(self, path: str) -> Iterator[int]:
        """Open a path one component at a time, since O_NOFOLLOW guards only the last."""
        whole, descriptor = PurePosixPath(self.folder, path), os.open(self.directory, _OPEN_FLAGS)
        try:
            for name in whole.parts:
                descriptor, parent = os.open(name, _OPEN_FLAGS, dir_fd=descriptor), descriptor
                os.close(parent)
            yield descriptor
        except OSError as error:
            reason = "It is a link" if error.errno == errno.ELOOP else error.strerror
            kind = _CAUSES.get(error.errno, "unreadable")
            raise Unfit(Fault(kind, f"{whole} cannot be read. {reason}.", str(whole))) from error
        finally:
            os.close(descriptor)
