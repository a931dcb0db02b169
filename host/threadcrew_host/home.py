"""The host's own folder, which only its user can read."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import msgspec

from threadcrew.disk import DRAFT_PREFIX, write_durably
from threadcrew.domain.record import Record
from threadcrew.wire.keys import PrivateKeys
from threadcrew_infra.folder_lock import locked
from threadcrew_infra.problem import Problem

T = TypeVar("T")


class Identity(Record, frozen=True):
    keys: PrivateKeys
    url: str
    host: str = ""
    """The host's name, or empty until the deployment has confirmed the pairing."""


@dataclass(frozen=True)
class Home:
    path: Path

    @property
    def identity_file(self) -> Path:
        return self.path / "identity.json"

    def identity(self) -> Identity:
        identity = load(self.identity_file, Identity)
        if identity is None or not identity.host:
            raise Problem(f"No host is paired in {self.path}. Pair one: threadcrew host pair URL CODE")
        if self.identity_file.stat().st_mode & 0o077:
            raise Problem(f"{self.identity_file} holds the host's keys, and others can read it. Run chmod 600 on it.")
        return identity

    def folder(self, name: str) -> Path:
        folder = self.path / name
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    def drop_drafts(self) -> None:
        """Delete the temporary files that a crash left in the middle of a save."""
        for draft in (*self.path.glob(f"{DRAFT_PREFIX}*"), *self.path.glob(f"*/{DRAFT_PREFIX}*")):
            draft.unlink()

    def locked(self) -> AbstractContextManager[None]:
        return locked(self.path, holder="A host is running", option="--home")


def load(path: Path, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except FileNotFoundError:
        return None
    except (OSError, msgspec.DecodeError) as error:
        raise Problem(f"{path} cannot be read ({error}). Restore it, or delete it.") from None


def save(path: Path, value: object) -> None:
    """Write the value as JSON, atomically and durably."""
    write_durably(path, [msgspec.json.encode(value)])
