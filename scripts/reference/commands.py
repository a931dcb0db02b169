"""Every command and option, from Typer's help records."""

import re
from collections import Counter
from collections.abc import Iterator

import typer
from typer.core import TyperCommand, TyperGroup

from scripts.reference.markdown import paragraphs, table
from threadcrew_infra.cli import app

_COMMON_FROM = 6
"""An option that this many commands share is described once."""


def parts() -> dict[str, str]:
    commands = dict(_commands("threadcrew", typer.main.get_command(app)))
    uses = Counter(row for command in commands.values() for row in _rows(command) if row[0].startswith("`-"))
    common = [row for row, count in uses.items() if count >= _COMMON_FROM]
    index = (
        (f"[{name}](#{name.replace(' ', '-')})", command.get_short_help_str(200))
        for name, command in commands.items()
        if name.count(" ") == 1
    )
    return {
        "index": table(("Command", "Purpose"), index),
        "common": table(("Option", "Meaning"), common),
        "commands": paragraphs(*(_section(name, command, common) for name, command in commands.items())),
    }


def _commands(name: str, group: TyperGroup) -> Iterator[tuple[str, TyperCommand | TyperGroup]]:
    for word, command in group.commands.items():
        yield f"{name} {word}", command
        if isinstance(command, TyperGroup):
            yield from _commands(f"{name} {word}", command)


def _rows(command: TyperCommand | TyperGroup) -> list[tuple[str, str]]:
    records = filter(None, (parameter.get_help_record(typer.Context(command)) for parameter in command.params))
    return [(f"`{names}`", re.sub(r"\\?\[([^][]*)]$", _remark, text)) for names, text in records]


def _remark(found: re.Match[str]) -> str:
    """Rewords the default and the range that Typer appends to a help text in brackets."""
    return "(" + re.sub(r"(\d+)<=x<=(\d+)", r"from \1 to \2", found[1]) + ")"


def _section(name: str, command: TyperCommand | TyperGroup, common: list[tuple[str, str]]) -> str:
    usage = " ".join([name, *command.collect_usage_pieces(typer.Context(command))])
    shared = ", ".join(row[0] for row in _rows(command) if row in common)
    return paragraphs(
        f"{'#' * (name.count(' ') + 1)} {name}",
        f"```text\n{usage}\n```",
        command.help,
        table(("Argument or option", "Meaning"), (row for row in _rows(command) if row not in common)),
        shared and f"[Common options](#common-options): {shared}.",
    )
