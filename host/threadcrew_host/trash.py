"""Work that the host would otherwise delete waits in `trash/` in its home."""

import errno
import logging
import os
import shutil
import tempfile
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from threadcrew_host.home import Home

KEPT_FOR_DAYS = 30
_STAMP = "%Y-%m-%dT%H%M%SZ"

log = logging.getLogger(__name__)


class Trash:
    """Each entry is a folder whose name begins with the time at which it was put here."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def put(self, folder: Path, label: str) -> None:
        """Moves a folder here. An empty one, or a link in its place, is only removed. A failure leaves it as it was."""
        if folder.is_symlink() or not folder.is_dir():
            return clear(folder)
        folder.chmod(0o700)  # moving a folder writes to it
        if not any(folder.iterdir()):
            return folder.rmdir()
        stamp = time.strftime(_STAMP, time.gmtime())
        entry = Path(tempfile.mkdtemp(prefix=f"{stamp}_{label}_", dir=self._home.folder("trash")))
        try:
            _move(folder, entry)
        except OSError:
            clear(entry)
            raise
        return log.info("%s is in the trash for %d days: %s", folder, KEPT_FOR_DAYS, entry)

    def entries(self) -> list[Path]:
        return sorted(self._home.folder("trash").iterdir())

    def delete_expired(self) -> None:
        for entry in self.entries():
            with suppress(ValueError):  # the host did not put it here
                put_at = datetime.strptime(entry.name.partition("_")[0], _STAMP).replace(tzinfo=UTC)
                if time.time() - put_at.timestamp() > KEPT_FOR_DAYS * 24 * 3600:
                    clear(entry)


def clear(folder: Path) -> None:
    """Deletes a folder for good, or whatever an agent has put in its place, even where it cannot be written to."""
    with suppress(OSError):
        if folder.is_symlink() or not folder.is_dir():
            return folder.unlink()
        folder.chmod(0o700)
        for parent, folders, _ in os.walk(folder):
            for path in (Path(parent, name) for name in folders):
                if not path.is_symlink():
                    path.chmod(0o700)
    return shutil.rmtree(folder, ignore_errors=True)


def _move(folder: Path, empty: Path) -> None:
    try:
        folder.replace(empty)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        shutil.copytree(folder, empty, symlinks=True, copy_function=_copy_if_plain, dirs_exist_ok=True)
        clear(folder)


def _copy_if_plain(source: str, target: str) -> None:
    """Copy only a regular file. A socket or a named pipe holds no work, and cannot be copied."""
    if Path(source).is_file():
        shutil.copy2(source, target)
