"""How a build's command has ended."""

from typing import NamedTuple

MOST_OUTPUT = 1_000_000
"""Bytes that are kept of what a command prints: the last."""


class Ran(NamedTuple):
    code: int | None
    """None if it ran out of time."""
    output: str
    """Both streams."""


class NotServingError(Exception):
    """A server has ended, or run out of time, before it listened."""

    def __init__(self, ran: Ran) -> None:
        super().__init__(ran.output)
        self.ran = ran
