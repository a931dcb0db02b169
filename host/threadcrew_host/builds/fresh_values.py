"""Values that no agent can have written into its code, for text that a check types and expects back."""

import secrets

from threadcrew.domain.builds import echoes

_LETTERS = "bcdfghjklmnpqrstvwxz"  # which spell no word
_LENGTH = 5


class FreshValues:
    """Checks that share a program's data share one of these, so that a later check finds what an earlier one typed."""

    def __init__(self) -> None:
        self._suffix = "".join(secrets.choice(_LETTERS) for _ in range(_LENGTH))
        self._echoes: list[str] = []

    def note(self, typed: str, expect: str) -> None:
        """A part of what was typed before, as in a search for it, stays as it is."""
        echo = echoes.echoed(typed, expect)
        if echo and not any(echo.casefold() in each.casefold() for each in self._echoes):
            self._echoes.append(echo)

    def applied(self, text: str) -> str:
        return echoes.with_suffix(text, self._echoes, self._suffix)

    def is_in(self, text: str) -> bool:
        return self._suffix in text.lower()
