"""Cuts spans into messages. Each part is rendered by itself, so a cut code block is closed and reopened."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate, chain

import regex

from threadcrew.platforms.spans import Span

_CHARACTER = regex.compile(r"\X")  # as a reader sees one: a flag, or a letter with its accents
_BREAKS = ("\n\n", "\n", "。", " ")


def split(spans: Sequence[Span], longest: int, fits: Callable[[list[Span]], bool]) -> list[list[Span]]:
    """Split spans into parts that satisfy `fits`. `longest` bounds the characters of a part that can fit."""
    text = _Text(spans)
    parts, start, guess = [], 0, longest
    while start < len(text.plain):
        end = text.furthest_fit(start, longest, fits, guess)
        guess = end - start
        if end < len(text.plain):
            end = text.best_cut(start, end)
        if text.plain[start:end].strip():
            parts.append(text.part(start, end))
        start = end
    return parts


class _Text:
    def __init__(self, spans: Sequence[Span]) -> None:
        self._spans = spans
        self._starts = [0, *accumulate(len(span.text) for span in spans)]
        self.plain = "".join(span.text for span in spans)

    def part(self, start: int, end: int) -> list[Span]:
        """The spans between two positions, without the line breaks at the cut."""
        piece = self.plain[start:end]
        start, end = end - len(piece.lstrip("\n")), start + len(piece.rstrip("\n"))
        indices = range(self._index(start), bisect_left(self._starts, end))
        placed = ((self._spans[index], self._starts[index]) for index in indices)
        return [span._replace(text=cut) for span, at in placed if (cut := span.text[max(start - at, 0) : end - at])]

    def furthest_fit(self, start: int, longest: int, fits: Callable[[list[Span]], bool], guess: int) -> int:
        """An exponential search from the length `guess`, since each try renders a part and few may reach `longest`."""
        last = min(start + longest, len(self.plain))
        fitting, too_far, end, step = start, last + 1, min(start + guess, last), 1
        while too_far - fitting > 1:
            if fits(self.part(start, end)):
                fitting, end = end, min(end + step, last)
            else:
                too_far, end = end, end - step
            end, step = end if fitting < end < too_far else (fitting + too_far) // 2, 4 * step
        return max(fitting, start + 1)

    def best_cut(self, start: int, end: int) -> int:
        """Return the most natural break in the second half, avoiding the inside of a link or a grapheme."""
        ends = (start + character.end() for character in _CHARACTER.finditer(self.plain[start : end + 1]))
        cuts = [cut for cut in ends if cut <= end]
        late = cuts[bisect_right(cuts, (start + end) // 2) :][::-1]
        natural = (cut for mark in _BREAKS for cut in late if self.plain.endswith(mark, start, cut))
        return next((cut for cut in chain(natural, reversed(cuts)) if not self._inside_link(cut)), end)

    def _index(self, position: int) -> int:
        return bisect_right(self._starts, position) - 1

    def _inside_link(self, position: int) -> bool:
        index = self._index(position)
        return self._starts[index] != position and self._spans[index].url is not None


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
