"""Which stars, underscores and tildes are emphasis."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis, strikethrough

from threadcrew.markdown.cjk import LETTERS, PUNCTUATION

_CJK = re.compile(f"[{LETTERS}{PUNCTUATION}]")
_SPECIAL_NAME = re.compile(r"__[a-z][a-z0-9]*+(?:_[a-z0-9]++)*+__")
_OPERATOR = re.compile(r"(?<=[A-Za-z0-9)])(?:\*(?=[A-Za-z0-9(])|\*\*(?=[0-9]))")


def plugin(parser: MarkdownIt) -> None:
    parser.inline.ruler.before("strikethrough", "special_name", _special_name)
    parser.inline.ruler.before("strikethrough", "delimiter", _delimiter)


def _special_name(state: StateInline, silent: bool) -> bool:
    """The underscores of __init__ are text."""
    if (name := _SPECIAL_NAME.match(state.src, state.pos, state.posMax)) is None:
        return False
    if not silent:
        state.push("text", "", 0).content = name[0]
    state.pos = name.end()
    return True


def _delimiter(state: StateInline, silent: bool) -> bool:
    """Runs the parser's own rules for stars and tildes, and corrects what they may open and close.

    CommonMark wants a space outside a marker that has punctuation inside it, and CJK text has no spaces. As in the
    CJK-friendly amendment to CommonMark, a CJK character on either side lifts that condition.
    """
    start, known = state.pos, len(state.delimiters)
    if state.src[start] not in "*~" or not (emphasis.tokenize(state, silent) or strikethrough.tokenize(state, silent)):
        return False
    before, after = state.src[start - 1 : start] or " ", state.src[state.pos : state.pos + 1] or " "
    for delimiter in state.delimiters[known:]:
        if _CJK.search(before + after):
            delimiter.open, delimiter.close = not after.isspace(), not before.isspace()
        elif _OPERATOR.match(state.src, start):  # 2*3*4, x**2
            delimiter.open = False
    return True
