"""Zip files of a directory that an agent has written: packing, unpacking and their sums."""

import asyncio
import hashlib
import os
import stat
import threading
import zlib
from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from io import BufferedIOBase
from pathlib import Path
from typing import cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from threadcrew.domain.builds.contracts import ARCHIVE, Contract, Finding
from threadcrew.domain.files.file import MAX_FILE_BYTES, MB
from threadcrew_host.builds.contents import LONGEST_PATH, SOURCE, Entry, Listing, Rules, Unfit, validated
from threadcrew_host.builds.evidence import Fault, finding
from threadcrew_host.builds.leaks import SecretScanner
from threadcrew_host.builds.trees import Tree
from threadcrew_host.processes import uncancellable
from threadcrew_host.trash import clear

_UNIX = 3
_Steps = Generator[None, None, None]


def source_name(contract: Contract) -> str:
    return f"{contract.name}-v{contract.version}-source.zip"


def package_name(contract: Contract) -> str:
    return f"{contract.name}-v{contract.version}.zip"


async def pack_source(directory: Path, archive: Path, secrets: Collection[str] = ()) -> Finding:
    try:
        listing = await pack(Tree(directory), archive, SOURCE, secrets)
    except Unfit as unfit:
        return finding(ARCHIVE, False, f"The source cannot be packed.\n{unfit}", secrets, unfit.faults)
    return finding(ARCHIVE, True, listing.omissions, secrets)


async def pack(tree: Tree, archive: Path, rules: Rules, secrets: Collection[str] = ()) -> Listing:
    """Zip a tree reproducibly. If its files are refused, no archive is left, not even an earlier one."""
    try:
        listing = await asyncio.to_thread(tree.listing, rules)
        await _in_thread(_write(tree, listing, archive, SecretScanner(secrets)))
    except BaseException as error:
        archive.unlink(missing_ok=True)
        if isinstance(error, OSError):
            name, reason = str(error.filename or archive.name), str(error.strerror)
            raise Unfit(Fault("unreadable", f"{name}: {reason}", name, reason)) from error
        raise
    return listing


async def unpack(archive: Path, directory: Path) -> None:
    """Unpack into a new or empty directory, which a failure leaves empty."""
    directory.mkdir(parents=True, exist_ok=True)
    if any(directory.iterdir()):
        raise _unpackable(f"{directory.name} is not empty.")
    try:
        await _in_thread(_extract(archive, directory))
    except BaseException as error:
        clear(directory)
        directory.mkdir(exist_ok=True)
        if isinstance(error, BadZipFile | zlib.error | EOFError | OSError | ValueError | RuntimeError):
            raise _unpackable(f"{archive.name} cannot be unpacked: {error}") from error
        raise


async def sums(*archives: Path) -> str:
    """Return lines for `sha256sum -c`: each archive, and its files as unpacked in a folder of its name."""
    return await asyncio.to_thread(lambda: "".join(line for archive in archives for line in _sums(archive)))


def _write(tree: Tree, listing: Listing, archive: Path, scanner: SecretScanner) -> _Steps:
    """Write the archive. The very bytes that are written are scanned, so a changing file cannot leak a secret."""
    with archive.open("wb") as output, ZipFile(output, "w") as zipped:
        for entry in listing.entries:
            scanner.check_name(entry)
            with zipped.open(_info(entry), "w") as member:
                chunks = tree.read(entry) if entry.is_file else [entry.target.encode()]
                for chunk in scanner.scan(entry, chunks):
                    member.write(chunk)
                    _hold_to_limit(output.tell())
                    yield
    _hold_to_limit(archive.stat().st_size)
    if scanner.leaks:
        raise Unfit(*scanner.leaks)


def _hold_to_limit(packed: int) -> None:
    if packed > MAX_FILE_BYTES:
        limit = f"{MAX_FILE_BYTES // MB} MB"
        raise Unfit(Fault("too_large", f"Packed, it is over the limit of {limit}.", limit))


def _info(entry: Entry) -> ZipInfo:
    info = ZipInfo(entry.path + "/" * entry.is_folder)
    info.create_system, info.external_attr = _UNIX, entry.mode << 16
    info.compress_type = ZIP_DEFLATED if entry.is_file else ZIP_STORED
    return info


def _extract(archive: Path, directory: Path) -> _Steps:
    """Extract, with links last so that nothing is written through one. `ZipFile` enforces the declared sizes."""
    _hold_to_limit(archive.stat().st_size)
    with ZipFile(archive) as zipped:
        members = zipped.infolist()
        entries = validated(_entry(zipped, info) for info in members)
        for entry, info in sorted(zip(entries, members, strict=True), key=lambda pair: pair[0].is_link):
            path = directory / entry.path
            _make_parents(directory, entry)
            if entry.is_link:
                path.symlink_to(entry.target)
                continue
            if entry.is_folder:
                path.mkdir(exist_ok=True)
            else:
                with zipped.open(info) as member, path.open("xb") as file:
                    while chunk := member.read(MB):
                        file.write(chunk)
                        yield
            path.chmod(stat.S_IMODE(entry.mode) | (stat.S_IRWXU if entry.is_folder else stat.S_IRUSR))
    # Where the file system ignores case, a link can lead through another that its spelling does not name.
    for entry in entries:
        if entry.is_link and not Path(os.path.realpath(directory / entry.path)).is_relative_to(directory.resolve()):
            raise _unpackable(f"{entry.path} is a link that leaves the directory.")


def _unpackable(words: str) -> Unfit:
    return Unfit(Fault("unpackable", words, output=words))


def _make_parents(directory: Path, entry: Entry) -> None:
    for name in entry.path.split("/")[:-1]:
        if (directory := directory / name).is_symlink():
            raise _unpackable(f"{entry.path} lies behind a link.")
        directory.mkdir(exist_ok=True)


def _entry(zipped: ZipFile, info: ZipInfo) -> Entry:
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise _unpackable(f"{info.filename!r} is packed by another method than deflate.")
    mode = info.external_attr >> 16
    kind = stat.S_IFDIR if info.is_dir() else stat.S_IFMT(mode) or stat.S_IFREG
    entry = Entry(info.filename.removesuffix("/"), kind | (mode & 0o777 or 0o644), info.file_size)
    if not entry.is_link:
        return entry
    with zipped.open(info) as member:
        return entry.replace(target=member.read(LONGEST_PATH + 1).decode())


def _sums(archive: Path) -> Iterator[str]:
    with archive.open("rb") as file:
        yield f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {archive.name}\n"
    with ZipFile(archive) as zipped:
        for info in zipped.infolist():
            if _entry(zipped, info).is_file:
                with zipped.open(info) as member:
                    digest = hashlib.file_digest(cast(BufferedIOBase, member), "sha256").hexdigest()
                    yield f"{digest}  {archive.stem}/{info.filename}\n"


async def _in_thread(steps: _Steps) -> None:
    """Run a generator in a thread. A cancellation stops it at its next `yield`, and waits, since it may be writing."""
    cancelled = threading.Event()

    def run() -> None:
        with closing(steps):
            for _ in steps:
                if cancelled.is_set():
                    return

    running = asyncio.get_running_loop().run_in_executor(None, run)
    try:
        await asyncio.shield(running)
    finally:
        cancelled.set()
        await uncancellable(asyncio.gather(running, return_exceptions=True))
