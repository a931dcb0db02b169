"""How a build's command has ended."""

from typing import NamedTuple

MOST_OUTPUT = 1_000_000
"""How many bytes are kept from the end of a command's output."""


class Ran(NamedTuple):
    code: int | None
    """The exit code, or None if the command timed out."""
    output: str
    """Standard output and standard error, interleaved."""


class NotServingError(Exception):
    """A server has ended, or run out of time, before it listened."""

    def __init__(self, ran: Ran) -> None:
        super().__init__(ran.output)
        self.ran = ran
