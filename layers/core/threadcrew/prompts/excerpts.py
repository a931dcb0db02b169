"""A text that is too long for a prompt: its two ends, any part of it, and the places that have some words."""

import re
from collections.abc import Iterator
from itertools import islice

from threadcrew.prompts.fences import joined
from threadcrew.prompts.texts import TEXTS

PART_CHARS = 12_000

_WORDS: dict[str, str] = TEXTS["excerpts"]
_MOST_HITS, _AROUND = 25, 200
_WORDS_SOUGHT = 8


def ends(text: str, most: int, skipped: int = 0) -> str:
    """Cut out the middle, since logs and reports often end with their point. `skipped` were cut out before."""
    if len(text) <= most:
        return text
    start, end = most - most // 2, len(text) - most // 2
    start = max(text.rfind("\n", max(start - _AROUND, 0), start), 0) or start  # at the end of a line, if one is near
    end = text.find("\n", end, end + _AROUND) + 1 or end
    middle = _WORDS["middle"].format(start=start, end=end + skipped, length=len(text) + skipped)
    return text[:start] + middle + text[end:]


def excerpt(text: str, start: int = 0, search: str = "") -> str:
    return found(text, search, start) if search.strip() else part(text, start)


def part(text: str, start: int) -> str:
    if start and start >= len(text):
        return _WORDS["past_the_end"].format(length=len(text))
    end = start + PART_CHARS
    return text[start:end] + (_WORDS["more"].format(start=end, length=len(text)) if end < len(text) else "")


def found(text: str, words: str, start: int = 0) -> str:
    """Return the passages from `start` on that have all the words close together, ignoring case."""
    places = list(islice(_places(text, words.split()[:_WORDS_SOUGHT], start), _MOST_HITS + 1))
    hits = (_WORDS["hit"].format(start=begins, text=text[begins:end]) for begins, end in places[:_MOST_HITS])
    more = len(places) > _MOST_HITS and _WORDS["more_hits"].format(start=places[-2][1])
    return joined(*hits, more) or _WORDS["nothing_found"]


def _places(text: str, words: list[str], position: int) -> Iterator[tuple[int, int]]:
    longest, *others = (re.compile(re.escape(word), re.IGNORECASE) for word in sorted(words, key=len, reverse=True))
    while hit := longest.search(text, position):
        begins, end = max(hit.start() - _AROUND, 0), hit.end() + _AROUND
        is_hit = all(other.search(text, begins, end) for other in others)
        if is_hit:
            yield begins, end
        position = max(end - len(hit[0]) + 1, hit.end()) if is_hit else hit.end()
