"""Reads a file in a child process, whose death fails only that file."""

import threading

from threadcrew.domain.files.conversions import Conversion, PageSource
from threadcrew.engines.embedded.files import FolderBlobs

_AT_ONCE = 4
"""Each conversion may use a gigabyte of memory."""


class ChildConverter:
    def __init__(self, blobs: FolderBlobs) -> None:
        self._blobs = blobs
        self._turns = threading.BoundedSemaphore(_AT_ONCE)

    def convert(self, name: str, source: str | bytes, origin: PageSource | None = None) -> Conversion:
        from threadcrew.documents import sandbox

        with self._turns:
            return sandbox.convert(self._blobs.path(source) if isinstance(source, str) else source, name, origin)
