"""Finds Gemini CLI rules that skip approvals. We add no rule of our own, as it would override the user's denials."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

NAME = "gemini-cli"
_ACTING_TOOLS = {"*", "run_shell_command", "ShellTool", "write_file", "WriteFileTool", "replace", "EditTool"}
_NARROWING_KEYS = {"argsPattern", "commandPrefix", "commandRegex", "mcpName", "toolAnnotations"}
_ALLOWED = re.compile(r'"allowed"\s*:\s*\[([^]]*)')  # the file may have comments


def objection(command: Sequence[str], directory: Path, environment: Mapping[str, str]) -> str | None:
    """Names the place that allows every command or every edit, if there is one."""
    home = Path(environment.get("GEMINI_CLI_HOME") or environment.get("HOME") or os.sep)
    options = " ".join(command).partition("--allowed-tools")[2]
    places = ["--allowed-tools"] if _ACTING_TOOLS & set(re.split("[ =,]", options)) else []
    places += [str(path) for folder in (home, directory) for path in _permissive_files(folder / ".gemini")]
    return f"{places[0]} lets Gemini CLI run any command or edit any file. Remove that rule" if places else None


def _permissive_files(folder: Path) -> Iterator[Path]:
    with suppress(OSError, ValueError):
        lists = _ALLOWED.findall((path := folder / "settings.json").read_text(encoding="utf-8"))
        if _ACTING_TOOLS & set(re.findall('"([^"]*)"', "".join(lists))):
            yield path
    for path in sorted(folder.glob("policies/*.toml")):
        with suppress(OSError, ValueError, TypeError, AttributeError):
            if any(map(_allows_all, tomllib.loads(path.read_text(encoding="utf-8")).get("rule", ()))):
                yield path


def _allows_all(rule: dict[str, str | list[str]]) -> bool:
    tools = rule.get("toolName", "*")
    is_broad = _ACTING_TOOLS & set([tools] if isinstance(tools, str) else tools) and not _NARROWING_KEYS & rule.keys()
    return bool(is_broad) and rule.get("decision") == "allow" and "default" in (rule.get("modes") or ["default"])
