"""Filters the command's output, so that no text from a person, model, peer or host can control the terminal."""

import re
import sys
from collections.abc import Iterable
from typing import Any, TextIO

_COLOUR_OR_RETURN = re.compile(r"\x1b\[[0-9;]*m|\r(?=\n)")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def sanitized(text: str) -> str:
    """Drops colours, and spells out every other control character but tab and newline. JSON stays the same JSON."""
    return _CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", _COLOUR_OR_RETURN.sub("", text))


def guard_streams() -> None:
    """Sanitizes everything that is printed or logged from now on, including tracebacks."""
    sys.stdout, sys.stderr = Guarded(sys.stdout), Guarded(sys.stderr)


class Guarded:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        # Rich writes to this, and so keeps its styles. Untrusted text must be sanitized before Rich gets it.
        self.rich_proxied_file = getattr(stream, "rich_proxied_file", stream)

    def write(self, text: str) -> int:
        self._stream.write(sanitized(text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
