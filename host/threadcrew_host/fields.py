"""The kinds of value that several sections of `host.yaml` take."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field


def whole_path(path: Path) -> Path:
    """Make a path absolute and expand `~`, without resolving symbolic links."""
    try:
        return Path(os.path.abspath(path.expanduser()))  # noqa: PTH100
    except RuntimeError:
        raise ValueError("there is no such user's home. Write the whole path") from None


def _folder(path: Path) -> Path:
    if not (folder := whole_path(path).resolve()).is_dir():
        raise ValueError("there is no such folder. Create it, or name another")
    return folder


Folder = Annotated[Path, AfterValidator(_folder)]
Command = Annotated[tuple[str, ...], Field(min_length=1)]
Concurrency = Annotated[int, Field(ge=1, le=16)]
