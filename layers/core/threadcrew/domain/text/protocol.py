"""Removes what a model wrote for itself or for a program, and not for people."""

from collections.abc import Callable

from threadcrew.domain.text.literal_text import code_spans
from threadcrew.domain.text.written_calls import written_calls

_SILENCE = ("NO_REPLY", "HEARTBEAT_OK")


def strip_protocol(text: str) -> str:
    """Removes what is never meant for people: leading reasoning, tool calls in a model's markup, and special tokens."""
    visible = written_calls(text, {}).text.strip()
    return "" if visible in _SILENCE else visible


def outside_code(text: str, edit: Callable[[str], str]) -> str:
    pieces, position = [], 0
    for start, end in code_spans(text):
        pieces += [edit(text[position:start]), text[start:end]]
        position = end
    return "".join(pieces) + edit(text[position:])
