"""Keeps a folder to one running program."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from threadcrew_infra.problem import Problem


@contextmanager
def locked(folder: Path, *, holder: str, option: str) -> Iterator[None]:
    """Makes the folder if need be. `holder` says what would have it, and `option` is how a command names it."""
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
