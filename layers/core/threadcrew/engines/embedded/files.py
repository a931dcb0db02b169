"""Files and transfers in folders. A client reaches one by a signed URL, as with S3."""

import hashlib
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from cryptography.fernet import Fernet, InvalidToken

from threadcrew.disk import DRAFT_PREFIX, write_durably
from threadcrew.domain.record import Record
from threadcrew.ports import CHUNK_BYTES, TRANSFER_LASTS_S

PATH = "/hosts/v1/transfers"

_KEPT_S = 24 * 3600


class Permit(Record, frozen=True):
    """The download or upload that a signed URL allows."""

    folder: Literal["files", "transfers"]
    name: str
    until: float
    saved_as: str = "transfer"
    largest_upload: int = 0
    """The upload's size limit, or 0 for a download."""


class Folders:
    def __init__(self, root: Path, key: Fernet) -> None:
        self._root, self._key = root, key
        for name in ("files", "transfers"):
            (root / name).mkdir(mode=0o700, exist_ok=True)

    def path(self, folder: str, name: str) -> Path:
        """Raises `KeyError` for a name that no file of ours can have."""
        if not re.fullmatch(r"[\w-]{1,200}", name, re.ASCII):
            raise KeyError(name)
        return self._root / folder / name

    def address(self, permit: Permit) -> str:
        return f"{PATH}/{self._key.encrypt(msgspec.json.encode(permit)).decode()}"

    def permit(self, token: str) -> Permit | None:
        """The permit in a token, or None if we did not issue it or it has expired."""
        with suppress(InvalidToken, ValueError):
            permit = msgspec.json.decode(self._key.decrypt(token), type=Permit)
            return permit if time.time() < permit.until else None
        return None

    def drop_old(self, now: float) -> None:
        """Deletes expired transfers, and files that a crash left half written."""
        for path in (*self._root.glob("transfers/*"), *self._root.glob(f"files/{DRAFT_PREFIX}*")):
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < now - _KEPT_S:
                    path.unlink()


class FolderBlobs:
    def __init__(self, folders: Folders) -> None:
        self._folders = folders

    def path(self, name: str) -> Path:
        return self._folders.path("files", name)

    def write(self, name: str, chunks: Iterable[bytes]) -> None:
        write_durably(self.path(name), chunks)

    def read(self, name: str) -> Iterator[bytes]:
        return _chunks(self.path(name))

    def address(self, name: str, saved_as: str, lasts_s: int) -> str:
        return self._folders.address(Permit("files", name, time.time() + lasts_s, saved_as))

    def delete(self, name: str) -> None:
        self.path(name).unlink(missing_ok=True)


class FolderTransfers:
    def __init__(self, folders: Folders) -> None:
        self._folders = folders

    def upload_form(self, name: str, largest: int) -> tuple[str, dict[str, str]]:
        """Puts the permit in the URL, so that it is checked before any of the body is read."""
        return self._folders.address(_permit_for(name).replace(largest_upload=largest)), {}

    def read(self, name: str) -> Iterator[bytes]:
        return _chunks(self._path(name))

    def share(self, name: str, body: bytes) -> str:
        write_durably(self._path(name), [body])
        return self._folders.address(_permit_for(name))

    def delete(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)

    def _path(self, name: str) -> Path:
        return self._folders.path("transfers", _permit_for(name).name)


def _permit_for(transfer: str) -> Permit:
    return Permit("transfers", hashlib.sha256(transfer.encode()).hexdigest(), time.time() + TRANSFER_LASTS_S)


def _chunks(path: Path) -> Iterator[bytes]:
    try:
        file = path.open("rb")
    except FileNotFoundError:
        raise KeyError(path.name) from None
    with file:
        yield from iter(lambda: file.read(CHUNK_BYTES), b"")
