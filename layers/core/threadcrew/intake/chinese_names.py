"""Finds where a bot's name ends in Chinese, which has no spaces."""

import re
from collections.abc import Callable, Collection

from threadcrew.domain.messages.routing import CONCIERGE_IN_CHINESE, MAX_CHAIN_STEPS, name_at
from threadcrew.domain.settings import CONCIERGE


def with_plain_names(text: str, known: Callable[[list[str]], Collection[str]]) -> str:
    """Makes "@写手写一首诗" into "@写手 写一首诗", and "@管家" into "@concierge", for `leading_names` to read.

    Only the names that exist say where one ends. `known` looks up which of some guesses are such names.
    """
    position = 0
    for _ in range(MAX_CHAIN_STEPS + 1):
        if not text.startswith(("@", "＠"), position):
            break
        written = name[1].lower() if (name := name_at(text, position)) else ""
        if _is_han(text[position + 1 : position + 2]) and "." not in written:
            text = text[: position + 1] + _split_off(text[position + 1 :], written, known)
        if (name := name_at(text, position)) is None:
            break
        position = name.end()
    return text


def _split_off(text: str, written: str, known: Callable[[list[str]], Collection[str]]) -> str:
    """The text with a space after the longest name that it begins with, unless that is the name as it is written."""
    run = re.split(r"[^\w-]", text[:41])[0].lower()
    ends = (end for end in range(len(run), 0, -1) if end == len(run) or any(map(_is_han, run[end - 1 : end + 1])))
    guesses = [run[:end] for end in ends]
    names = {CONCIERGE_IN_CHINESE: CONCIERGE} | {name: name for name in known(guesses)}
    name = next((guess for guess in guesses if guess in names), None)
    if name is None or names[name] == written:
        return text
    return f"{names[name]} {text[len(name) :].lstrip(' ')}".rstrip()


def _is_han(character: str) -> bool:
    return "\u3400" <= character <= "\u9fff"
