"""Chooses the cards that the concierge sees: all of them, or else those that best fit the request."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from pydantic import BaseModel

from threadcrew.agents.card_index import first_lines, line
from threadcrew.agents.tools.tool import Output, Tool, Toolset
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.task.transcripts import Transcript
from threadcrew.prompts.fences import fenced, joined, wire_size
from threadcrew.prompts.history import History
from threadcrew.prompts.texts import TEXTS

if TYPE_CHECKING:
    from threadcrew.domain.text.search_index import Index

_WORDS = TEXTS["decisions"]
_RANKED, _FOUND = 8, 5
_BYTES_OF_FIND_BOTS = 320
_RECENT_LINES, _CHARS_OF_A_LINE = 4, 200


class FindBots(BaseModel):
    """Search the bots' cards by keywords or name."""

    query: str


class CardChoice:
    def __init__(self, cards: Sequence[Card], capacity: int) -> None:
        """`capacity` is in bytes. Where relevance does not decide, an earlier card goes first."""
        self._all_fit = sum(wire_size(line(card)) for card in cards) <= capacity
        self._cards, self._capacity = cards, capacity - _BYTES_OF_FIND_BOTS

    @property
    def background(self) -> str:
        """All cards, if they fit. They are the same for each request, so a provider's cache can serve them."""
        return fenced("bots", "\n".join(map(line, self._cards))) if self._cards and self._all_fit else ""

    @property
    def toolset(self) -> Toolset:
        async def find(call: FindBots, _: Transcript) -> Output:
            return Output("\n".join(map(line, self._best(call.query, _FOUND))) or _WORDS["no_bot"])

        return Toolset() if self._all_fit else Toolset((Tool.of(FindBots, find),))

    def for_request(self, request: str, history: History) -> str:
        """If not all cards fit, return the most relevant ones whole, and the others' names as far as they fit."""
        if self._all_fit:
            return ""
        recent = " ".join(each.text[:_CHARS_OF_A_LINE] for each in history.lines[::-1][:_RECENT_LINES])
        in_turn = chain.from_iterable(zip_longest(self._best(request, _RANKED), self._best(recent, _RANKED)))
        ranked = list({card.name: card for card in chain(in_turn, self._cards) if card}.values())
        for_names = min(sum(wire_size(card.name) for card in ranked), self._capacity // 5)
        shown = _fitting(ranked[: 2 * _RANKED], self._capacity - for_names)
        left = self._capacity - sum(map(wire_size, shown.values()))
        names = first_lines([card.name for card in ranked if card.name not in shown], left).replace("\n", ", ")
        listed = "\n".join(filter(None, [*shown.values(), names and _WORDS["others"].format(names=names)]))
        return joined(fenced("bots", listed), _WORDS["more_bots"].format(count=len(ranked)))

    @cached_property
    def _index(self) -> "Index":
        from threadcrew.domain.text.search_index import Index  # a few bots need no SQLite at a cold start

        return Index(map(line, self._cards))

    def _best(self, query: str, count: int) -> list[Card]:
        return [self._cards[position] for position in self._index.best(query, count)]


def _fitting(ranked: Sequence[Card], capacity: int) -> dict[str, str]:
    """Return the lines that fit, by name. Only the first card is ever cut, and only if it alone is too long."""
    first, *others = ranked
    length = len(first.text)
    while length and wire_size(line(first, length)) > capacity:
        length = length * 9 // 10
    lines = {first.name: line(first, length)}
    for card in others:
        if sum(map(wire_size, (*lines.values(), line(card)))) <= capacity:
            lines[card.name] = line(card)
    return lines
