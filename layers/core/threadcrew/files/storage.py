"""Stores and reads files as streams, checking their SHA-256. Only a file for a model is held whole in memory."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from typing import IO

from threadcrew.deployment import Deployment
from threadcrew.domain.files.file import MAX_FILE_BYTES, File
from threadcrew.domain.task.task import Task
from threadcrew.files.contents import Contents, Gone
from threadcrew.log import log
from threadcrew.ports import Blobs, Transfers
from threadcrew.store import DuplicateWrite, Store


class TooLarge(Exception):
    pass


class Damaged(Exception):
    """The content does not match its SHA-256."""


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
    """Stores a file. A hidden record is written first, so that retention can delete an unfinished upload."""
    with suppress(DuplicateWrite):  # a stale attempt must not hide the file that a later attempt completed
        _record(deployment, file, is_first=True)
    measured = _Measured(chunks, sha256)
    deployment.blobs.write(file.id, measured)
    return _record(deployment, file.replace(size=measured.size, sha256=measured.hash.hexdigest()))


def keep_upload(deployment: Deployment, file: File, transfers: Transfers, parts: Sequence[str], sha256: str) -> File:
    """Joins the uploads into the only copy, and deletes them. Safe to repeat. Raises `KeyError` for a missing one."""
    try:
        chunks = chain.from_iterable(map(transfers.read, parts))
        kept = deployment.store.files.get(file.id) or keep(deployment, file, chunks, sha256)
    except KeyError:
        if (by_another_call := deployment.store.files.get(file.id)) is None:
            raise
        kept = by_another_call
    for part in parts:
        transfers.delete(part)
    return kept


def readable(store: Store, task: Task, file_id: str) -> File | None:
    file = store.files.get(file_id)
    return file if file and task.address.conversation in file.readers else None


def for_step(store: Store, task: Task) -> list[File]:
    """The files of the request and of earlier steps, each with its rendition if it has one yet."""
    made = [file for step in store.tasks.finished_steps(task.id) for file in step.files] if task.has_results else []
    return [
        file if file.rendition else file.replace(rendition=store.files.rendition(file.id))
        for file in (*task.files_given, *made)
    ]


def content(deployment: Deployment, task: Task, file: File, part: File) -> bytes | None:
    """The whole content of a file or of a part of its rendition, or None if it is gone."""
    return Contents(partial(chunks, deployment, task)).whole(file, part)


def chunks(deployment: Deployment, task: Task, file: File, part: File) -> Iterator[bytes]:
    """Streams a file, or a part of its rendition. Damage is detected only after the last chunk."""
    if not (readable(deployment.store, task, file.id) and (part.id == file.id or deployment.store.files.get(part.id))):
        raise Gone
    try:
        yield from _Measured(deployment.blobs.read(part.id), part.sha256)
    except Damaged:
        log.warning("file damaged", task=task.id, file=part.id)
        raise Gone from None


@contextmanager
def checked_copy(blobs: Blobs, file: File) -> Iterator[IO[bytes]]:
    """Copies a file to disk, so that its hash is checked before any of it is sent."""
    with tempfile.TemporaryFile() as content:
        content.writelines(_Measured(blobs.read(file.id), file.sha256))
        content.seek(0)
        yield content


def _record(deployment: Deployment, file: File, *, is_first: bool = False) -> File:
    batch = deployment.store.batch(deployment.clock())
    batch.put_file(file, is_first=is_first)
    batch.commit()
    return file
