"""Text that a check types and then expects back. The agent knows that text, so the host uses a fresh value for it."""

import re
from collections.abc import Iterable

# Not a domain, a file's extension, a colour or a unit, none of which would still be valid with more letters.
_WORD = re.compile(r"(?<![^\W_])(?<![#.@])[^\W\d_]{2,}")


def echoed(typed: str, expect: str) -> str:
    """Return whichever text is contained in the other. Numbers and dates do not count: programs compute with them."""
    typed, expect = typed.strip(), expect.strip()
    pairs = ((typed, expect), (expect, typed))
    return next((part for part, whole in pairs if _WORD.search(part) and occurs(part, whole)), "")


def occurs(part: str, text: str) -> bool:
    return _any_of([part]).search(text) is not None


def with_suffix(text: str, echoes: Iterable[str], suffix: str) -> str:
    """Lengthens the last word of each echo. Its start stays, so the program can still sort it or search for it."""

    def lengthened(found: re.Match[str]) -> str:
        *_, word = _WORD.finditer(found[0])
        return found[0][: word.end()] + (suffix.upper() if word[0].isupper() else suffix) + found[0][word.end() :]

    return _any_of(echoes).sub(lengthened, text)


def _any_of(parts: Iterable[str]) -> re.Pattern[str]:
    """Match any of the parts as whole words, except as the name of a file or a program."""
    choices = "|".join(map(re.escape, sorted(parts, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?i)(?<![a-z0-9_])(?<!\./)(?:{choices})(?![a-z0-9_]|\.[a-z])")
