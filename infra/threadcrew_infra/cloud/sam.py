"""Finds the AWS SAM CLI, and reads its errors."""

import shutil
from pathlib import Path

from threadcrew_infra.problem import Problem

_ERROR = "Error: "


def program() -> Path:
    if found := shutil.which("sam"):
        return Path(found).absolute()
    raise Problem("Building needs the AWS SAM CLI, and `sam` is not on the path. Run `pipx install aws-sam-cli`.")


def reason(log: Path) -> str:
    """Returns the error message from SAM's log."""
    lines = log.read_text(encoding="utf-8", errors="replace").strip().splitlines() or ["no reason given"]
    return next((line for line in lines if line.startswith(_ERROR)), lines[-1]).removeprefix(_ERROR).rstrip(".")
