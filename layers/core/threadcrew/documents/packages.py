"""The zip that holds the parts of an Office or OpenDocument file."""

import io
import posixpath
from collections.abc import Callable
from xml.etree import ElementTree
from zipfile import ZipFile

from threadcrew.documents import limits
from threadcrew.documents.limits import Unreadable

_ODF_MANIFEST = "META-INF/manifest.xml"
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".svg", ".emf", ".wmf")
_THUMBNAILS = ("Thumbnails/", "docProps/")
_CHARTS = ("xl/charts/", "Object ")


def opened(content: bytes) -> ZipFile | None:
    """Opens the zip, or returns None for the older formats. Refuses one that is locked or unpacks to too much."""
    if not content.startswith(b"PK"):
        return None
    package = ZipFile(io.BytesIO(content))
    if sum(part.file_size for part in package.infolist()) > limits.MAX_UNPACKED_BYTES:
        raise Unreadable("too_large")
    if _ODF_MANIFEST in package.namelist() and b":encryption-data" in package.read(_ODF_MANIFEST):
        raise Unreadable("locked")
    return package


def copied(package: ZipFile, part_of: Callable[[str], bytes]) -> bytes:
    """Copies a package, taking each part from `part_of`. Pictures are left empty, since no reader uses them."""
    with ZipFile(copy := io.BytesIO(), "w") as writing:
        for name in dict.fromkeys(package.namelist()):
            writing.writestr(name, b"" if _is_picture(name) else part_of(name))
    return copy.getvalue()


def has_pictures(package: ZipFile) -> bool:
    """Whether the package has pictures, or charts that no reader converts."""
    names = [name for name in package.namelist() if not name.startswith(_THUMBNAILS)]
    return any(_is_picture(name) or name.startswith(_CHARTS) for name in names)


def _is_picture(name: str) -> bool:
    return name.lower().endswith(_PICTURES) or ("/media/" in name and not name.endswith("/"))


def related(package: ZipFile, name: str) -> dict[str, tuple[str, str]]:
    """Maps each relationship id of a part to the kind and name of the part that it refers to."""
    folder, file, names = *posixpath.split(name), set(package.namelist())
    if (relations := f"{folder}/_rels/{file}.rels") not in names:
        return {}
    return {
        each.get("Id", ""): (posixpath.basename(each.get("Type", "")), target)
        for each in ElementTree.fromstring(package.read(relations))
        if (target := posixpath.normpath(posixpath.join(folder, each.get("Target", ""))).lstrip("/")) in names
    }
