"""Writing a file so that it survives a power cut, whole or not at all."""

import os
import secrets
from collections.abc import Iterable
from pathlib import Path

DRAFT_PREFIX = ".draft-"


def write_durably(path: Path, chunks: Iterable[bytes]) -> None:
    """Writes a file atomically. Only the current user can read it."""
    draft = path.with_name(DRAFT_PREFIX + secrets.token_hex(8))
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        rename_durably(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def rename_durably(old: Path, new: Path) -> None:
    old.replace(new)
    folder = os.open(new.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
