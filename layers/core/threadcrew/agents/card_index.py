"""A room's cards as a prompt lists them."""

from collections.abc import Sequence

from threadcrew.domain.bots.catalog import Card
from threadcrew.prompts.fences import wire_size

_SUMMARY_LENGTHS = (2000, 400, 200, 100, 60, 40, 25, 15, 8, 0)


def index(cards: Sequence[Card], room: int) -> tuple[str, bool]:
    """One line a bot, each as long as `room` bytes allow, down to the names. Also says whether the cards are whole."""
    for length in _SUMMARY_LENGTHS:
        if len(cards) * 3 + sum(min(len(card.text), length) for card in cards) > room and length:
            continue  # it would not fit even at one byte a character
        text = "\n".join(line(card, length) for card in cards)
        if wire_size(text) <= room:
            return text, all(len(card.text) <= length for card in cards)
    return first_lines(text.split("\n"), room), False


def line(card: Card, length: int = _SUMMARY_LENGTHS[0]) -> str:
    summary = " ".join(card.text[:length].split())
    return f"{card.name}: {summary}" if summary else card.name


def first_lines(lines: Sequence[str], room: int) -> str:
    kept = []
    for each in lines:
        room -= wire_size(each)
        if room < 0:
            break
        kept.append(each)
    return "\n".join(kept)
