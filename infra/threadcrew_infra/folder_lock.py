"""Lets only one running program use a folder."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from threadcrew_infra.problem import Problem


@contextmanager
def locked(folder: Path, *, holder: str, option: str) -> Iterator[None]:
    """Creates and locks the folder. `holder` and `option` go into the error message if it is locked already."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (folder / "lock").open("w")
    except OSError as error:
        raise Problem(f"{folder}: {error.strerror}. Choose another {option}.") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Problem(f"{holder} from {folder}. Stop it, or choose another {option}.") from None
        yield
