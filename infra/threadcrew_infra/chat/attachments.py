"""What `threadcrew ask` sends besides its words: files, and what is piped into it."""

import os
import stat
import sys
from pathlib import Path
from typing import IO, NamedTuple

from threadcrew.domain.files.file import MAX_FILE_BYTES, MAX_FILES, MB
from threadcrew_infra.problem import Problem

PIPED_NAME = "input"


class Attached(NamedTuple):
    name: str
    content: bytes


def request_of(words: str, paths: list[Path]) -> tuple[str, list[Attached]]:
    """Returns the request's text and files. Piped input is a file, or the text if there is nothing else."""
    files = [_read(path) for path in paths]
    piped = _at_most(sys.stdin.buffer, "The piped input") if _is_piped() else b""
    if piped and not (words or files):
        try:
            return piped.decode().strip(), []
        except UnicodeDecodeError:
            raise Problem("The piped input is not UTF-8. Give a request in words, and it goes as a file.") from None
    files += [Attached(PIPED_NAME, piped)] if piped else []
    if not (words or files):
        raise Problem("Give a request: in words, piped in, or as a --file.")
    if len(files) > MAX_FILES:
        raise Problem(f"A request takes at most {MAX_FILES} files.")
    return words, files


def _is_piped() -> bool:
    """Whether stdin is a pipe or a file. A socket does not count, since a parent process may never close it."""
    try:
        mode = os.fstat(sys.stdin.fileno()).st_mode
    except (AttributeError, OSError, ValueError):
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISREG(mode)


def _read(path: Path) -> Attached:
    try:
        with path.open("rb") as file:
            content = _at_most(file, str(path))
    except OSError as error:
        raise Problem(f"{path}: {error.strerror}. The request was not sent.") from None
    if not content:
        raise Problem(f"{path} is empty. The request was not sent.")
    return Attached(path.name.encode(errors="replace").decode(), content)


def _at_most(file: IO[bytes], what: str) -> bytes:
    if len(content := file.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
        raise Problem(f"{what} is over {MAX_FILE_BYTES // MB} MB. The request was not sent.")
    return content
