"""What an agent wants to do, and the kinds of action that a chat treats differently from a desktop."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

INTERACTIVE, SCREEN, PUBLISH, UNCONFINED = "interactive", "screen", "publish", "unconfined"

_INTERACTIVE_TOOL = re.compile(
    r"askuser|^question$|elicit|canvas$|widget|^artifacts?$|(render|show|display|open)(html|ui)"
)
_SCREEN = re.compile(
    r"screen_?(shot|cap|record)|(capture|record)_?screen|x11grab|avfoundation|imagegrab|import\s+-window"
    r"|\b(scrot|grim|maim|xwd|spectacle|flameshot|peekaboo)\b|(\b|_)computer(\b|_)",
    re.IGNORECASE,
)
_PUBLISH = re.compile(
    r"\bgit\b[^;&|\n]{0,300}(?<!stash )\bpush\b|\b(gh|glab)\b[^;&|\n]{0,300}\b(pr|mr) +(create|new|merge)\b"
    r"|(create|open|merge)_?(pull|merge)_?request|push_files"
    r"|\b(gh|glab) +api\b(?=[^;&|\n]{0,300}/(pulls|merge_requests)\b)"
    r"[^;&|\n]{0,300} -(-(raw-)?field|-input|-method|[fFX])"
)
_REDIRECTION = re.compile(r"(?<!\S)[\d&]?>>?&? ?[\w./-]+")
_GIT_OPTIONS_WITH_A_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")


@dataclass(frozen=True)
class Action:
    kind: str
    command: str
    directory: str
    """The working directory, or empty if the agent named none."""
    reason: str = ""
    details: str = ""
    """Everything else that the agent sent: arguments, diffs, locations and text."""
    is_partial: bool = False
    """Whether the agent withheld part of the action, or sent content that cannot be shown."""

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (self.command, self.details)))


def kind_of(declared: str | None, tool: str, command: str) -> str:
    """Classify a tool call. `declared` is the agent's own kind, which is trusted for files, searches and fetches."""
    if declared in ("read", "edit", "delete", "move", "search", "fetch"):
        return declared
    if _PUBLISH.search(f"{tool} {command}"):  # first, since its author may not approve it
        return PUBLISH
    if declared != "execute" and _INTERACTIVE_TOOL.search(re.sub(r"[\W_]", "", tool.lower())):
        return INTERACTIVE
    return SCREEN if _SCREEN.search(f"{tool} {command}") else declared or "other"


def publishes(arguments: Sequence[str]) -> bool:
    """Whether this call of git, gh or glab pushes, or opens or merges a pull request."""
    program, *rest = arguments
    if program != "git":
        return bool(_PUBLISH.search(shlex.join(arguments)))
    while rest and rest[0].startswith("-"):
        rest = rest[2 if rest[0] in _GIT_OPTIONS_WITH_A_VALUE else 1 :]
    return rest[:1] in (["push"], ["send-pack"]) or (rest[:1] == ["subtree"] and "push" in rest)


def calls_in(command: str) -> list[tuple[str, ...]]:
    """Split a shell line into its simple commands, each as a tuple of words."""
    lexer = shlex.shlex(_REDIRECTION.sub("", command).replace("\n", ";"), posix=True, punctuation_chars=";&|()")
    lexer.whitespace_split = True
    try:
        return [tuple(words) for is_call, words in groupby(lexer, lambda word: bool(word.strip(";&|()"))) if is_call]
    except ValueError:
        return []
