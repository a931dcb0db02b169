"""What an ACP agent has said of a tool call, and the action that a person is shown for it."""

import difflib
import json
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from operator import eq
from typing import Any

from acp import schema

from threadcrew_host.actions import Action, kind_of

Content = (
    schema.ContentToolCallContent
    | schema.FileEditToolCallContent
    | schema.TerminalToolCallContent
    | schema.ToolCallContentSession
)

_MOST_COMPARED = 3_000  # lines. The time that it takes can grow with their square
_DIRECTORY, _REASON = ("workdir", "cwd"), ("description", "justification", "reason")
_EDIT_TEXTS = ("content", "oldString", "newString", "old_string", "new_string")
_CODEX_DETAILS = ("reason", "grantRoot", "networkApprovalContext", "additionalPermissions")
_WITHHELD = "[Payload omitted"  # how Gemini CLI gives arguments of more than 500 characters


@dataclass
class ToolCall:
    """A tool call, merged from its updates. OpenCode's request repeats the command but not the directory."""

    name: str = ""
    first_title: str = ""
    title: str = ""
    kind: str | None = None
    input: dict[str, Any] = field(default_factory=dict)
    content: Sequence[Content] = ()
    locations: Sequence[schema.ToolCallLocation] = ()

    def learn(self, update: schema.ToolCallStart | schema.ToolCallUpdate) -> None:
        self.name, self.title = update.name or self.name, update.title or self.title
        self.first_title, self.kind = self.first_title or self.title, update.kind or self.kind
        if (given := update.raw_input) is not None:
            self.input |= given if isinstance(given, dict) else {"input": given}
        self.content, self.locations = update.content or self.content, update.locations or self.locations
        if update.status in ("completed", "failed"):
            self.content = ()  # it is the tool's output by now, which can be large

    def action(self, request: schema.ToolCallUpdate, meta: dict[str, Any]) -> Action:
        """Return the action to approve, from all that the agent sent with its request or before. Nothing is guessed."""
        earlier = self.content
        self.learn(request)
        content = [*(each for each in earlier if each not in self.content), *self.content]
        given = _codex_details(meta) | self.input
        command = _command(given.pop("command")) if "command" in given else self.title
        # For any other tool, a "description" or a "cwd" is an argument like the rest.
        directory, reason = (_popped(given, keys) if self.kind == "execute" else "" for keys in (_DIRECTORY, _REASON))
        edits = [each for each in content if isinstance(each, schema.FileEditToolCallContent)]
        paths = [directory, command, *given.values(), *(edit.path for edit in edits)]
        texts = [_text(each) for each in content]
        lines = [
            *([f"tool: {self.title}"] if self.title.strip("`") not in ("", command, reason) else []),
            *(f"{key}: {_json(value)}" for key, value in given.items() if not _is_in_edits(key, value, edits)),
            *(f"location: {each.path}" for each in self.locations if each.path not in paths),
            *(text or "[content that is no text]" for text in texts if text not in ("", command, reason)),
        ]
        details = "\n".join(lines)
        is_partial = not (command or details) or any(text is None or text.startswith(_WITHHELD) for text in texts)
        return Action(self._kind(f"{command}\n{details}"), command, directory, reason, details, is_partial)

    def _kind(self, shown: str) -> str:
        """Return the action's kind. An unusual tool is a kind of its own, so that `allow` covers no other tool."""
        tool = self.name or self.first_title.partition(" ")[0]
        kind = kind_of(self.kind, tool, shown)
        return "-".join(["tool", *re.findall(r"\w+", tool)])[:64] if kind == "other" and tool else kind


def _command(given: object) -> str:
    return shlex.join(map(str, given)) if isinstance(given, list) else str(given)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _popped(given: dict[str, Any], keys: tuple[str, ...]) -> str:
    return next((given.pop(key) for key in keys if isinstance(given.get(key), str)), "")


def _codex_details(meta: dict[str, Any]) -> dict[str, Any]:
    """Return what Codex's adapter says only in `_meta`, such as that a request is for the network or a whole folder."""
    match meta:
        case {"codex": {"params": dict(params)}}:
            return {key: params[key] for key in _CODEX_DETAILS if params.get(key)}
    return {}


def _text(content: Content) -> str | None:
    """Return the content as text, or None if it cannot be shown as text."""
    match content:
        case schema.FileEditToolCallContent():
            return "\n".join([f"--- {content.path}", f"+++ {content.path}", *_hunks(content)])
        case schema.TerminalToolCallContent() | schema.ToolCallContentSession():  # only a place for its output
            return ""
    match block := content.content:
        case schema.TextContentBlock():
            return block.text
        case schema.ResourceContentBlock():
            return f"{block.name}: {block.uri}"
        case schema.EmbeddedResourceContentBlock(resource=schema.TextResourceContents(uri=uri, text=text)):
            return f"{uri}:\n{text}"
    return None


def _is_in_edits(key: str, value: object, edits: Sequence[schema.FileEditToolCallContent]) -> bool:
    """Whether an argument only repeats what the diffs show."""
    if not (edits and isinstance(value, str)):
        return False
    if key == "diff":
        changed = {line for line in value.split("\n") if re.match(r"(?!--- |\+\+\+ )[-+]", line)}
        return changed <= {line for edit in edits for line in _hunks(edit)}
    if key in _EDIT_TEXTS:
        return any(
            value in edit.new_text or (key.startswith("old") and value in (edit.old_text or "")) for edit in edits
        )
    return any(value == edit.path for edit in edits)


def _hunks(edit: schema.FileEditToolCallContent) -> Iterator[str]:
    """Yield an edit's diff. Only a newline ends a line, so that a change of another control character shows."""
    old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (edit.old_text, edit.new_text))
    if max(len(old), len(new)) <= _MOST_COMPARED:
        yield from list(difflib.unified_diff(old, new, lineterm=""))[2:]
        return
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    yield f"@@ -{head + 1},{len(old)} +{head + 1},{len(new)} @@"
    yield from (f"-{line}" for line in old)
    yield from (f"+{line}" for line in new)


def _alike(old: list[str], new: list[str]) -> int:
    """Return how many leading lines the two have in common."""
    return sum(takewhile(bool, map(eq, old, new)))
