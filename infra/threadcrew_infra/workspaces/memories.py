"""Memories as Markdown, which is how a workspace keeps them."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import pairwise

from markdown_it import MarkdownIt

from threadcrew.domain.bots.bot import MAX_MEMORY_CHARS

_LONGEST_HEADINGS = 150
_TITLE = re.compile(r"(MEMORY|USER)\.md\b.*|(long.term )?memor(y|ies)|(长期)?记忆", re.IGNORECASE)
_MARKER = re.compile(r" {0,3}(?:[-*+]|\d{1,9}[.)])(?: {1,4}|\t|$)", re.MULTILINE)


def read(markdown: str) -> list[str]:
    """Returns a memory for each list item or paragraph, prefixed with its headings. Long ones are split."""
    pieces = (
        prefix + piece
        for prefix, text in _under_headings(markdown)
        for piece in textwrap.wrap(
            text, MAX_MEMORY_CHARS - len(prefix), expand_tabs=False, replace_whitespace=False, break_on_hyphens=False
        )
    )
    return list(dict.fromkeys(pieces))


def write(texts: Iterable[str]) -> str:
    return "".join(f"- {textwrap.indent(text, '  ').strip()}\n" for text in texts)


def _under_headings(markdown: str) -> Iterator[tuple[str, str]]:
    blocks = list(_blocks(markdown))
    if blocks and blocks[0][0] == 1 and _TITLE.fullmatch(blocks[0][1]):
        del blocks[0]
    headings: dict[int, str] = {}
    comment = ""
    for (level, text), (next_level, _) in pairwise([*blocks, (1, "")]):
        if level:
            headings = {outer: heading for outer, heading in headings.items() if outer < level}
        prefix = " / ".join(headings.values()) + ": " * bool(headings)
        if level and not 0 < next_level <= level and len(prefix + text) < _LONGEST_HEADINGS:
            headings[level] = text.rstrip(":：")
        elif text.startswith("<!--") and text.endswith("-->") and not next_level:
            comment += f"{text} "  # OpenClaw says in one whether the next entry still holds
        else:
            yield prefix, comment + text
            comment = ""


def _blocks(markdown: str) -> Iterator[tuple[int, str]]:
    """Yields each block's heading level, or 0, and its text. A block runs up to the next, so no line is lost."""
    lines, tokens = markdown.split("\n"), MarkdownIt().enable("table").disable("inline").parse(markdown)
    starts = {0: ("", 0, "")}
    for index, token in enumerate(tokens):
        if token.map and token.level == int(token.type == "list_item_open"):
            is_heading = token.type == "heading_open"
            level, heading = (int(token.tag[1]), tokens[index + 1].content) if is_heading else (0, "")
            starts[token.map[0]] = (token.type, level, heading)
            if is_heading or token.type == "hr":
                starts[token.map[1]] = ("", 0, "")
    for start, end in pairwise([*sorted(starts), len(lines)]):
        (kind, level, heading), text = starts[start], "\n".join(lines[start:end])
        if kind == "list_item_open" and (marker := _MARKER.match(text)):
            text = re.sub(f"\n {{1,{marker.end()}}}", "\n", text[marker.end() :])
        if kind != "hr" and (text := (heading if level else text).strip()):
            yield level, text
