"""The zip that holds the parts of an Office or OpenDocument file."""

import io
from zipfile import ZipFile

from threadcrew.documents import limits
from threadcrew.documents.limits import Unreadable

_ODF_MANIFEST = "META-INF/manifest.xml"


def opened(content: bytes) -> ZipFile | None:
    """None for the older formats. One that is locked or unpacks to too much is refused before a library reads it."""
    if not content.startswith(b"PK"):
        return None
    package = ZipFile(io.BytesIO(content))
    if sum(part.file_size for part in package.infolist()) > limits.MAX_UNPACKED_BYTES:
        raise Unreadable("too_large")
    if _ODF_MANIFEST in package.namelist() and b":encryption-data" in package.read(_ODF_MANIFEST):
        raise Unreadable("locked")
    return package
