"""A room's cards as a prompt lists them."""

from collections.abc import Sequence
from itertools import accumulate

from threadcrew.domain.bots.catalog import Card
from threadcrew.prompts.fences import wire_size

_SUMMARY_LENGTHS = (2000, 400, 200, 100, 60, 40, 25, 15, 8, 0)


def index(cards: Sequence[Card], capacity: int) -> tuple[str, bool]:
    """List one bot on each line, shortened to fit `capacity` bytes. Also return whether no card was cut."""
    for length in _SUMMARY_LENGTHS:
        if len(cards) * 3 + sum(min(len(card.text), length) for card in cards) > capacity and length:
            continue  # it would not fit even at one byte a character
        text = "\n".join(line(card, length) for card in cards)
        if wire_size(text) <= capacity:
            return text, all(len(card.text) <= length for card in cards)
    return first_lines(text.split("\n"), capacity), False


def line(card: Card, length: int = _SUMMARY_LENGTHS[0]) -> str:
    summary = " ".join(card.text[:length].split())
    return f"{card.name}: {summary}" if summary else card.name


def first_lines(lines: Sequence[str], capacity: int) -> str:
    sizes = accumulate(map(wire_size, lines))
    return "\n".join(each for each, size in zip(lines, sizes, strict=True) if size <= capacity)
