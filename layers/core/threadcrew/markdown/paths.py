r"""Backslashes that are text, as in C:\Users\sam\.ssh, \\nas\photos and \d+\.\d+.

CommonMark drops a backslash before punctuation. Here a word keeps all of its backslashes if it is a Windows path, or if
one of them shows that its writer escapes nothing. A path whose backslashes are doubled is read as CommonMark reads it.
"""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

from threadcrew.markdown.cjk import STOPS

_LONGEST_PATH = 260
_LONGEST_ROOT = 40
_ROOT = re.compile(r"(?:(?<![A-Za-z0-9])[A-Za-z]:|%\w+%|\$HOME|\$env:\w+|(?<![\w.\\])(?:~|\.\.?))\Z")
_AFTER_A_ROOT = re.compile(r"\\(?![\[\]<>~&`])")
_SHARE = re.compile(r"(?<![A-Za-z0-9\\])\\\\(?:[\w.?$-]++\\(?!\\)|[A-Za-z0-9][\w.-]{2,}+(?!\\))")
_UNESCAPED = re.compile(r"(?<!\\)\\[^\W_]|(?<=\w)\\\.[^\W\d_]")
_BACKSLASHES_AND_NAMES = re.compile(
    rf"""(?: \\ (?=\*\*(?![*\\]))                         # the last of a path in bold
        | \\ \S?
        | [ ] (?=(?:[\w()-]++[ ]){{0,2}}[\w()-]++\\)     # within a folder's name
        | :(?=\\) | (?<=\*)\*(?=\\) | \*(?=\.\w)
        | [^\s\\*`\[\]<>~:"{STOPS}]
    )++""",
    re.VERBOSE,
)


def plugin(parser: MarkdownIt) -> None:
    parser.inline.ruler.before("escape", "path", _path)


def _path(state: StateInline, silent: bool) -> bool:
    text, start = state.src, state.pos
    if text[start] != "\\":
        return False
    rest = _BACKSLASHES_AND_NAMES.match(text, start, min(state.posMax, start + _LONGEST_PATH))
    if rest is None or not _keeps_its_backslashes(text, start, rest.end()):
        return False
    if not silent:
        state.push("text", "", 0).content = rest[0]
    state.pos = rest.end()
    return True


def _keeps_its_backslashes(text: str, start: int, end: int) -> bool:
    if text.startswith("\\\\", start):
        return _SHARE.match(text, start, end) is not None
    if _AFTER_A_ROOT.match(text, start) and _ROOT.search(text, max(start - _LONGEST_ROOT, 0), start):
        return True
    word = text[start:end].partition(" ")[0]
    return _UNESCAPED.search(text, start, start + len(word)) is not None
