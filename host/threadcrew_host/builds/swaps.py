"""A number, date or choice that a check types and expects back, and what a page shows when another is typed.

Such a value cannot simply be replaced in `expect`, as words are: the page may compute from it, or refuse another.
So the check is made as it is written, and then again with another value.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

Reaction = Literal["follows", "ignores", "mentions", "unclear"]
"""What a page does with another value.

`follows`: its result changes. `ignores`: its result is the expected one all the same. `mentions`: as `ignores`, but the
value appears elsewhere on the page, perhaps by chance, as a count or a sum. `unclear`: no result, as after a refusal.
"""

_NUMBER = r"\d+(?:[.,]\d+)*"
_DECIMAL = re.compile(r"-?(\d+)(?:\.(\d*?)0*)?")
_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?:T(\d\d:\d\d))?")


class Swap(NamedTuple):
    typed: str
    other: str
    expected: str
    shown: str
    """The page's text at the end of the check as it is written."""
    keeps_data: bool = False
    """Whether the page has a server, which can show the original check's text again from stored data."""

    def reaction(self, texts: Sequence[str]) -> Reaction:
        """Judges the page's text before each act and after the last. The latest act that tells anything decides."""
        reactions = [self._reaction_to_act(before, after) for before, after in pairwise(texts)]
        return next((each for each in reversed(reactions) if each != "unclear"), "unclear")

    def _reaction_to_act(self, before: str, after: str) -> Reaction:
        """Judge one act by the text that it adds, since a server still shows what the original check stored."""
        known, earlier, results = map(self._results, (self.shown, before, after))
        others = {each for each in results if each not in known}
        shows_other = times_in(self.other, after) > max(times_in(self.other, each) for each in (before, self.shown))
        if any(times_in(self.other, each) for each in others):
            return "follows"
        there_anyway = Counter(earlier) | Counter(known if self.keeps_data else ())
        if any(self.expected.casefold() in each and results.count(each) > there_anyway[each] for each in known):
            return "mentions" if shows_other else "ignores"
        return "follows" if shows_other or others.difference(earlier) else "unclear"

    def _results(self, text: str) -> list[str]:
        """The parts of a text that read like the expected one, with either value and with any numbers."""
        typed, other = (_with_any_numbers(each.casefold()) for each in (self.typed, self.other))
        parts = map(_with_any_numbers, self.expected.casefold().split(self.typed.casefold()))
        is_choice = not re.search(r"\d", self.typed)
        pattern = f"(?:{typed}|{other})".join(parts) if is_choice else _with_any_numbers(self.expected.casefold())
        return re.findall(pattern, text.casefold())


def overall(reactions: Collection[Reaction]) -> Reaction:
    """Judge a page by all the values tried. Ignoring one is no proof, since both may be on one side of a threshold."""
    if "follows" in reactions or set(reactions) == {"mentions"}:
        return "follows"
    return "ignores" if reactions and "unclear" not in reactions else "unclear"


def is_expected_back(typed: str, expected: str) -> bool:
    """Whether a typed value is expected back, whole or in part, as `Large` is of `Large ($12)`."""
    return bool(typed and expected and (times_in(typed, expected) or times_in(expected, typed)))


def times_in(value: str, text: str) -> int:
    """How often the value stands whole in the text, also as `1,200.00` for 1200 or `May 1, 2030` for 2030-05-01."""
    return len(re.findall(rf"(?i)(?<!\d)(?<!\d[.,])(?:{_spellings(value)})(?![.,]?\d)", text))


def _spellings(value: str) -> str:
    if number := _DECIMAL.fullmatch(value):
        whole = "0*" + "[,.' ]?".join(number[1].lstrip("0") or "0")
        return rf"{whole}[.,]{number[2]}0*" if number[2] else rf"{whole}(?:[.,]0{{1,2}})?"
    if date := _DATE.fullmatch(value):
        year, month, day = (f"0?{int(part)}" for part in date.groups()[:3])
        days = rf"{year}\D{{1,3}}{month}\D{{1,3}}{day}|{month}\D{day}\D{year}|{day}\D{{1,16}}(?:{month}\D)?{year}"
        return rf"(?:{days})\D{{1,6}}0?{date[4].removeprefix('0')}(?::00)?" if date[4] else days
    return rf"(?<![a-z]){re.escape(value)}(?![a-z])" if value.isalpha() else re.escape(value)


def _with_any_numbers(text: str) -> str:
    return _NUMBER.join(map(re.escape, re.split(_NUMBER, text)))
