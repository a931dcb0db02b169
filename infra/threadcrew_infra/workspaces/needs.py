"""Detects what an OpenClaw agent depends on that a bot without a host does not have."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from threadcrew.domain.bots.bot import SKILL_FILE
from threadcrew_infra.config.materials import Loaded, front_matter

_SCHEDULE = 'Make a schedule instead, with a message such as "@concierge every weekday at 9, …"'
FILES = {
    "heartbeat.md": f"there are no heartbeats. {_SCHEDULE}",
    "cron": f"OpenClaw's cron jobs do not run. {_SCHEDULE}",
    "tools.md": "these are notes on a machine's own tools. Offer those through an MCP server, and grant it with --tool",
    "boot.md": "there is no start-up to run it at",
    "bootstrap.md": "there is no first-run ritual",
    "hooks": "hooks do not run",
    "canvas": "there is no canvas",
    "scripts": "scripts do not run",
    "bin": "programs do not run",
}
"""Why each of these files cannot be used, by its name in lower case."""

_SCRIPTS = {".py", ".sh", ".bash", ".zsh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1", ".bat", ".applescript"}
_REQUIRED = {
    "bins": "the programs",
    "anyBins": "one of the programs",
    "env": "the environment variables",
    "config": "OpenClaw's settings",
}
_SPOKEN_OF = {
    "heartbeats or cron jobs": r"(?i)\b(heartbeats?|cron(tab)?)\b",
    "shell commands": r"(?m)^ *```(ba|z|power)?sh(ell)?\b",
    "OpenClaw's own tools": r"`(exec|process|browser|canvas|nodes|message|apply_patch|sessions_\w+|memory_\w+)`",
    "files to read and write": r"\bMEMORY\.md\b|\bmemory/YYYY",
}


def of_text(text: str) -> Iterator[str]:
    if found := [what for what, pattern in _SPOKEN_OF.items() if re.search(pattern, text)]:
        yield f"it speaks of {', and of '.join(found)}"


def of_skill(skill: Loaded) -> Iterator[str]:
    files = skill.contents.files
    keys = front_matter(Path(SKILL_FILE), files[SKILL_FILE])
    metadata = _under(keys, "metadata")
    gate = _under(metadata, "openclaw") or _under(metadata, "clawdbot")  # its earlier name
    for key, what in _REQUIRED.items():
        if names := _listed(_under(gate, "requires").get(key)):
            yield f"it needs {what} {names}"
    if systems := _listed(gate.get("os")):
        yield f"it needs a machine with {systems}"
    if tool := _listed(keys.get("command-tool")):
        yield f"it needs the tool {tool}"
    if scripts := [path for path, text in files.items() if is_script(path) or text.startswith("#!")]:
        yield f"the bot can read {', '.join(scripts)}, and cannot run that"
    yield from of_text(files[SKILL_FILE])


def is_script(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in _SCRIPTS


def _under(keys: dict[str, Any], key: str) -> dict[str, Any]:
    return value if isinstance(value := keys.get(key), dict) else {}


def _listed(value: object) -> str:
    return ", ".join(each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str))
