"""The sites that a function has served lately. Each is a zip on the disk, and is never unpacked there."""

import stat
import weakref
import zlib
from contextlib import ExitStack
from functools import partial
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from threadcrew.deployment import Deployment
from threadcrew.domain.builds.contracts import LARGEST_SITE, LARGEST_SITE_FILE
from threadcrew.domain.files.file import MB, File
from threadcrew.files import storage
from threadcrew.ports import CHUNK_BYTES

MOST_ENTRIES = 50_000
MOST_SITES = 4
"""How many archives are cached. Each has at most 100 MB, and a function's /tmp holds 512 MB."""

_ENTRY_MARK = b"PK\x01\x02"
_NO_ZIP = (BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, RuntimeError, ValueError)


class Unservable(Exception):
    """A site cannot be served. The message is logged, so it names nothing in the site."""


class OpenSite:
    def __init__(self, deployment: Deployment, archive: File) -> None:
        with ExitStack() as opening:
            try:
                content = opening.enter_context(storage.checked_copy(deployment.blobs, archive))
                self._zip = opening.enter_context(_zip_in(content))
            except (storage.Damaged, storage.TooLarge):
                raise Unservable("its archive does not match its SHA-256") from None
            self.files = {entry.filename: entry for entry in self._zip.infolist() if _is_plain_file(entry)}
            _check_limits(list(self.files.values()))
            self.close = weakref.finalize(self, opening.pop_all().close)

    def read(self, file: str) -> bytes:
        try:
            with self._zip.open(self.files[file]) as content:
                return content.read(LARGEST_SITE_FILE)  # without a size, it would inflate all that there is
        except _NO_ZIP:
            raise Unservable("a file in its archive cannot be read") from None


class SiteCache:
    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._sites: dict[str, OpenSite] = {}
        """The open sites by SHA-256, least recently used first."""

    def site_in(self, archive: File) -> OpenSite:
        site = self._sites.pop(archive.sha256, None)
        if len(self._sites) >= MOST_SITES:
            self._sites.pop(next(iter(self._sites))).close()
        self._sites[archive.sha256] = site = site or OpenSite(self._deployment, archive)
        return site


def _zip_in(content: IO[bytes]) -> ZipFile:
    """Open a zip after counting its entries' signatures, since `ZipFile` loads them all whatever count is declared."""
    if sum(chunk.count(_ENTRY_MARK) for chunk in iter(partial(content.read, CHUNK_BYTES), b"")) > MOST_ENTRIES:
        raise Unservable(f"it has more than {MOST_ENTRIES:,} files")
    try:
        return ZipFile(content)
    except _NO_ZIP:
        raise Unservable("its archive is not a zip file") from None


def _is_plain_file(entry: ZipInfo) -> bool:
    return not entry.filename.endswith("/") and stat.S_IFMT(entry.external_attr >> 16) in (0, stat.S_IFREG)


def _check_limits(entries: list[ZipInfo]) -> None:
    if sum(entry.file_size for entry in entries) > LARGEST_SITE:
        raise Unservable(f"it is larger than {LARGEST_SITE // MB} MB")
    if any(entry.file_size > LARGEST_SITE_FILE for entry in entries):
        raise Unservable(f"one of its files is larger than {LARGEST_SITE_FILE // MB} MB")
    if any(entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for entry in entries):  # others inflate without bound
        raise Unservable("its archive is compressed in an unusual way")
