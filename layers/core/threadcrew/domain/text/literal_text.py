"""Finds the parts of a model's Markdown that are meant literally: code, and files between <attach> tags."""

import re
from collections.abc import Callable, Iterator
from functools import cache

_FENCE = r"`{3,}+|~{3,}+"
_CODE = (
    rf"^(?P<margin>[ \t>]*+)(?P<bullet>(?:[-*+]|\d{{1,9}}[.)])[ \t]++)?(?P<fence>{_FENCE})(?=[^`\n]*+\n)"
    r"|``[^\n]{1,500}?``|`[^`\n]++`"
)
_CODE_ONLY = re.compile(_CODE, re.MULTILINE)
_CODE_OR_FILE = re.compile(rf'{_CODE}|^<attach name="[^"\n]{{1,200}}">(?s:.*?)(?:</attach>|\Z)', re.MULTILINE)
_CLOSING_FENCE = re.compile(rf"^[ \t>]*+({_FENCE})", re.MULTILINE)


def code_spans(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each piece of code in Markdown. A fence that is never closed opens no block."""
    return _spans(_CODE_ONLY, text, _closed_ends_in(text))


def with_code_closed(text: str) -> str:
    """Closes a code block in which the text was cut off, so that the block does not swallow what is appended."""
    *_, last = None, *_spans(_CODE_ONLY, text, _end_of)
    opening = last and _CODE_ONLY.match(text, last[0])
    if not (opening and opening["fence"]) or _block_ends(opening).search(text, opening.end()):
        return text
    return f"{text}\n{opening['margin']}{' ' * len(opening['bullet'] or '')}{opening['fence']}"


def find_in_prose(pattern: re.Pattern[str], text: str, *, trusts_open_fence: bool = True) -> Iterator[re.Match[str]]:
    """Yields the matches that begin outside code and files. With `trusts_open_fence`, an unclosed block is code."""
    if not (found := pattern.search(text)):
        return
    for start, end in _spans(_CODE_OR_FILE, text, _end_of if trusts_open_fence else _closed_ends_in(text)):
        while found and found.start() <= start:
            yield found
            found = pattern.search(text, found.end())
        if found and found.start() < end:
            found = pattern.search(text, end)
        if not found:
            return
    yield from pattern.finditer(text, found.start())


def _spans(pattern: re.Pattern[str], text: str, end_of: Callable[[re.Match[str]], int]) -> Iterator[tuple[int, int]]:
    position = 0
    while opening := pattern.search(text, position):
        position = end_of(opening)
        yield opening.start(), position


def _end_of(opening: re.Match[str]) -> int:
    if not opening["fence"]:
        return opening.end()
    end = _block_ends(opening).search(opening.string, opening.end())
    return end.end() if end else len(opening.string)


def _closed_ends_in(text: str) -> Callable[[re.Match[str]], int]:
    """Makes a function that finds the end of a code span. An unclosed block ends right after its opening fence."""
    last = {line[1]: line.start() for line in _CLOSING_FENCE.finditer(text)}

    @cache  # or each of many unclosed fences would read to the end
    def last_closed_at(fence: str) -> int:
        return max((at for closing, at in last.items() if closing.startswith(fence)), default=0)

    def end_of(opening: re.Match[str]) -> int:
        if not (fence := opening["fence"]) or last_closed_at(fence) < opening.end():
            return opening.end()
        end = _block_ends(opening).search(text, opening.end())
        return end.end() if end and end["fence"] else opening.end()

    return end_of


def _block_ends(opening: re.Match[str]) -> re.Pattern[str]:
    """The pattern for a block's end: its closing fence, or the first line outside its quote or list item."""
    margin, fence = opening["margin"], opening["fence"]
    indent = len(margin.rpartition("> ")[2].strip(">") + opening["bullet"]) if opening["bullet"] else 0
    inside = rf"(?:[ \t]*+>){{{margin.count('>')}}}(?:[ ]{{{indent}}}|[ ]*+\t|[ \t\r]*+$)"
    return re.compile(rf"^(?:(?!{inside})|[ \t>]*+(?P<fence>{fence[0]}{{{len(fence)},}}+))", re.MULTILINE)
