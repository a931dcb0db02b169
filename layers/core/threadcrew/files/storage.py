"""A file is hashed on its way in and on its way out. It is whole in memory only for a model."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from typing import IO

from threadcrew.deployment import Deployment
from threadcrew.domain.files.contents import Contents, Gone
from threadcrew.domain.files.file import MAX_FILE_BYTES, File
from threadcrew.domain.task.task import Task
from threadcrew.log import log
from threadcrew.ports import Blobs, Transfers
from threadcrew.store import DuplicateWrite, Store


class TooLarge(Exception):
    pass


class Damaged(Exception):
    """The bytes are not those that the SHA-256 stands for."""


class _Measured:
    def __init__(self, chunks: Iterable[bytes], expected: str) -> None:
        self._chunks = chunks
        self._expected = expected
        self.size = 0
        self.hash = hashlib.sha256()

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._chunks:
            self.size += len(chunk)
            if self.size > MAX_FILE_BYTES:
                raise TooLarge
            self.hash.update(chunk)
            yield chunk
        if self._expected not in ("", self.hash.hexdigest()):
            raise Damaged


def keep(deployment: Deployment, file: File, chunks: Iterable[bytes], sha256: str = "") -> File:
    """The record comes first, as yet invisible, so that retention finds the bytes of one that is never completed."""
    with suppress(DuplicateWrite):  # an attempt that is no longer wanted must not hide what its successor has completed
        _record(deployment, file, is_first=True)
    measured = _Measured(chunks, sha256)
    deployment.blobs.write(file.id, measured)
    return _record(deployment, file.replace(size=measured.size, sha256=measured.hash.hexdigest()))


def keep_upload(deployment: Deployment, file: File, transfers: Transfers, parts: Sequence[str], sha256: str) -> File:
    """Joins the uploads into the only copy, and deletes them. Safe to repeat. Raises `KeyError` for a missing one."""
    try:
        chunks = chain.from_iterable(map(transfers.read, parts))
        kept = deployment.store.file(file.id) or keep(deployment, file, chunks, sha256)
    except KeyError:
        if (by_another_call := deployment.store.file(file.id)) is None:
            raise
        kept = by_another_call
    for part in parts:
        transfers.delete(part)
    return kept


def readable(store: Store, task: Task, file_id: str) -> File | None:
    file = store.file(file_id)
    return file if file and task.address.conversation in file.readers else None


def for_step(store: Store, task: Task) -> list[File]:
    """The request's, and those that earlier steps have made, each with its rendition if it has one by now."""
    made = [file for step in store.finished_steps(task.id) for file in step.files] if task.step else []
    return [
        file if file.rendition else file.replace(rendition=store.rendition(file.id))
        for file in (*task.files_given, *made)
    ]


def content(deployment: Deployment, task: Task, file: File, part: File) -> bytes | None:
    """None if it is gone."""
    return Contents(partial(chunks, deployment, task)).whole(file, part)


def chunks(deployment: Deployment, task: Task, file: File, part: File) -> Iterator[bytes]:
    """Of a file, or of a part of its rendition. Damage shows only after the last."""
    if not (readable(deployment.store, task, file.id) and (part.id == file.id or deployment.store.file(part.id))):
        raise Gone
    try:
        yield from _Measured(deployment.blobs.read(part.id), part.sha256)
    except Damaged:
        log.warning("file damaged", task=task.id, file=part.id)
        raise Gone from None


@contextmanager
def checked_copy(blobs: Blobs, file: File) -> Iterator[IO[bytes]]:
    """On the disk, so that it is checked before its first byte goes out."""
    with tempfile.TemporaryFile() as content:
        content.writelines(_Measured(blobs.read(file.id), file.sha256))
        content.seek(0)
        yield content


def _record(deployment: Deployment, file: File, *, is_first: bool = False) -> File:
    batch = deployment.store.batch(deployment.clock())
    batch.put_file(file, is_first=is_first)
    batch.commit()
    return file
