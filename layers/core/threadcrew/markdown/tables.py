"""Keeps table content that the parser would drop: it splits at every pipe, and ignores cells beyond the header's."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from threadcrew.markdown.formulas import formula_at

_MARK = re.compile(r"\\\||`[^`]*+`|[|$\\]")
_LINE_BREAK = re.compile(r"(`[^`]*+`)|<br ?/?>", re.IGNORECASE)


def plugin(parser: MarkdownIt) -> None:
    parser.core.ruler.after("block", "table_cells", _fill_rows)


def _fill_rows(state: StateCore) -> None:
    lines = state.src.split("\n")
    row: list[Token] = []
    for before, token in zip(state.tokens, state.tokens[1:], strict=False):
        if before.type == "td_open":
            row.append(token)
        elif token.type == "tr_close" and row and row[0].map:
            _fill(row, lines[row[0].map[0]].lstrip("> \t").rstrip())
            row = []


def _fill(row: list[Token], line: str) -> None:
    """In a row with too many pipes, those in code and formulas are text. The last cell takes what is left over."""
    line = re.sub(r"^\||(?<!\\)\|$", "", line)
    if len(re.findall(r"(?<!\\)\|", line)) >= len(row):
        cells = [*_cells(line, len(row)), *[""] * len(row)]
        for token, cell in zip(row, cells, strict=False):
            token.content = cell.strip().replace("\\|", "|")
    for token in row:
        token.content = _LINE_BREAK.sub(lambda found: found[1] or "\n", token.content)


def _cells(line: str, most: int) -> list[str]:
    cells: list[str] = []
    start = position = 0
    while len(cells) < most - 1 and (mark := _MARK.search(line, position)):
        formula = formula_at(line, mark.start())
        position = formula.end if formula else mark.end()
        if mark[0] == "|":
            cells.append(line[start : mark.start()])
            start = position
    return [*cells, line[start:]]
