"""Data in a prompt. It can neither close its fence nor open another; other markup, like `List<Message>`, stays."""

import html
import json
import re
from collections.abc import Callable, Sequence

_TAGS = (
    "history|message|quote|attachments|attachment|facts|fact|earlier_results|result|request|bots|cards|plan|duty|edit"
    "|questions|report|contract|findings|finding|hosts"
    "|sent_back|skills|skill|memories|memory|tool_output|passage|allowance|designs|definition|schedule|setting"
)
_FENCE = re.compile(rf"<(?=\s{{0,20}}/\s{{0,20}}(?i:{_TAGS})\b)|(?<!\w)<(?=(?:{_TAGS})(?:>| from=| at=))")
_MATERIAL = re.compile(
    r"^(<(message|quote|attachment|fact|result|bots|cards|report|sent_back|skill|memories|tool_output|allowance)"
    r"(?: (?:from|at)=.*)?>\n)((?s:.*?))(\n</\2>)",
    re.MULTILINE,
)
_LONGEST_NAME = 80


def fenced(tag: str, text: str, source: str = "", at: str = "") -> str:
    values = {"from": html.escape(" ".join(source[:_LONGEST_NAME].split())), "at": at}
    attributes = "".join(f' {name}="{value}"' for name, value in values.items() if value)
    return f"<{tag}{attributes}>\n{inert(text)}\n</{tag}>"


def edit_material(prompt: str, edit: Callable[[str, str, bool], str]) -> str:
    """Rewrites what a bot is given to read, and never what it is asked to do.

    `edit` gets a fence's tag, its text, and whether it is the last fence with that tag.
    """
    last = {found[2]: found.start() for found in _MATERIAL.finditer(prompt)}
    return _MATERIAL.sub(lambda it: it[1] + edit(it[2], it[3], last[it[2]] == it.start()) + it[4], prompt)


def group(tag: str, entries: Sequence[str]) -> str:
    return "\n".join([f"<{tag}>", *entries, f"</{tag}>"]) if entries else ""


def quoted_name(name: str) -> str:
    return json.dumps(inert(name[:_LONGEST_NAME]), ensure_ascii=False)


def joined(*parts: object) -> str:
    """Takes `thing and text_about(thing)`, and leaves out what is missing."""
    return "\n\n".join(part for part in parts if part and isinstance(part, str))


def wire_size(text: str) -> int:
    """In bytes, for the SDK that escapes most."""
    return len(json.dumps(text))


def inert(text: str) -> str:
    return _FENCE.sub("&lt;", text)
