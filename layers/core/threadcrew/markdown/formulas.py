r"""TeX between $$ and $$, \[ and \], \( and \), or $ and $, and in an environment such as align.

A formula becomes an inline token `formula`, whose `info` is "display" or empty. The same marks also stand for prices,
shell variables and escaped brackets, so what lies between them has to look like a formula.
"""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from threadcrew.markdown.cjk import LETTERS, STOPS

_MOST_LINES = 100
_TEX = r"(?:[^\\`]|\\[^()\[\]`])"  # it holds no other delimiter, so a search ends where the next one begins
_ENVIRONMENT = r"(?:equation|align|gather|multline)\*?"
_FORMULA = re.compile(
    rf"""(?<!\$) \$\$ (?![,.;:)]) (?P<dollars>(?:(?!\$\$){_TEX})++) \$\$ (?!\$)
    | \\\[ (?P<brackets>{_TEX}++) \\\]
    | (?<![A-Za-z0-9/]) \\\( (?P<parentheses>{_TEX}++) \\\)
    | (?<![A-Za-z0-9$]) \$ (?![\s,.;:)/]) (?P<dollar>(?:(?![$\n]|\*\*){_TEX})++) (?<!\s) \$ (?![A-Za-z0-9_${{(])
    | (?P<environment> \\begin\{{{_ENVIRONMENT}\}} (?:(?!\\(?:begin|end)\{{{_ENVIRONMENT}\}}){_TEX})++
        \\end\{{{_ENVIRONMENT}\}} )
    | ^ (?:\$\$|\\\[) [ ]*+ \n (?P<unfinished>(?:(?!\n[ ]*+\n|\$\$){_TEX})++) \Z""",
    re.VERBOSE,
)
_SIGN_OF_TEX = re.compile(r"\\[A-Za-z]|(?<!\\)[=^_<>+*{]")
_PROSE = re.compile(rf"[^\W\d_]{{4}}|[^\W\d_]{{2}}\s|\s[^\W\d_]{{2}}|[{LETTERS}{STOPS}]")
_MAY_OPEN = re.compile(r"\$\$|\\[\[(]|\\begin")
_NEXT_MARK = re.compile(r"`[^`\n]*+`|[\\$]")


class Formula(NamedTuple):
    tex: str
    is_display: bool
    end: int


def plugin(parser: MarkdownIt) -> None:
    parser.inline.ruler.before("escape", "formula", _formula)
    parser.block.ruler.before("paragraph", "formula_lines", _formula_lines, {"alt": ["paragraph"]})


def formula_at(text: str, position: int) -> Formula | None:
    if (found := _FORMULA.match(text, position)) is None or not (tex := found[found.lastgroup or 0]).strip():
        return None
    kind = found.lastgroup
    is_set_apart = (position == 0 or text[position - 1] == "\n") and tex.lstrip(" ").startswith("\n")
    looks_like_tex = _SIGN_OF_TEX.search(tex) or (kind != "brackets" and not _PROSE.search(tex))
    is_tex = is_set_apart or (looks_like_tex and "\n\n" not in tex)
    lines = "\n".join(line.strip() for line in tex.strip().split("\n"))
    return Formula(lines, kind not in ("dollar", "parentheses"), found.end()) if is_tex else None


def _formula(state: StateInline, silent: bool) -> bool:
    formula = formula_at(state.src, state.pos) if state.src[state.pos] in "$\\" else None
    if formula is None or formula.end > state.posMax:
        return False
    if not silent:
        token = state.push("formula", "", 0)
        token.content, token.info = formula.tex, "display" * formula.is_display
    state.pos = formula.end
    return True


def _formula_lines(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Keeps the lines of a formula in one paragraph, so that none is read as a list item, a quote or a rule."""
    if not _MAY_OPEN.search(_line(state, start)):
        return False
    lines = _lines_from(state, start, end)
    if (count := _lines_joined_by_formulas("\n".join(lines))) == 1:
        return False
    if not silent:
        state.line = start + count
        state.push("paragraph_open", "p", 1)
        inline = state.push("inline", "", 0)
        inline.content, inline.children = "\n".join(lines[:count]).strip(), []
        state.push("paragraph_close", "p", -1)
    return True


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _lines_from(state: StateBlock, start: int, end: int) -> list[str]:
    """The lines that a formula could span: up to the end of the current list item or quote."""
    lines = [_line(state, start)]
    for number in range(start + 1, min(end, start + _MOST_LINES)):
        if state.sCount[number] < state.blkIndent and not state.isEmpty(number):
            break
        lines.append(_line(state, number))
    return lines


def _lines_joined_by_formulas(text: str) -> int:
    """How many lines belong with the first, because a formula spans each break between them."""
    position, line_end = 0, text.find("\n")
    while line_end >= 0 and (mark := _NEXT_MARK.search(text, position, line_end)):
        formula = formula_at(text, mark.start())
        position = formula.end if formula else mark.end() + (mark[0] == "\\")
        if formula and formula.end > line_end:
            line_end = text.find("\n", position)
    return text.count("\n", 0, line_end if line_end >= 0 else None) + 1
