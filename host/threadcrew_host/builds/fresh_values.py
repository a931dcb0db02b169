"""Random suffixes for text that a check types and expects back, so that an agent cannot hard-code the answer."""

import secrets

from threadcrew.domain.builds import echoes

_LETTERS = "bcdfghjklmnpqrstvwxz"  # which spell no word
_LENGTH = 5


class FreshValues:
    """Gives typed values a random suffix for each round, so that a later check finds what an earlier check typed."""

    def __init__(self) -> None:
        self._suffix = "".join(secrets.choice(_LETTERS) for _ in range(_LENGTH))
        self._echoes: list[str] = []

    def note(self, typed: str, expect: str) -> None:
        """Register typed text that a check expects back, unless it is part of text that was registered earlier."""
        echo = echoes.echoed(typed, expect)
        if echo and not any(echo.casefold() in each.casefold() for each in self._echoes):
            self._echoes.append(echo)

    def applied(self, text: str) -> str:
        return echoes.with_suffix(text, self._echoes, self._suffix)

    def is_in(self, text: str) -> bool:
        return self._suffix in text.lower()
