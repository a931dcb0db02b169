from collections.abc import Iterable


def one_of(words: Iterable[str]) -> str:
    """Joins alternatives in English: "a, b or c"."""
    *others, last = words
    return f"{', '.join(others)} or {last}" if others else last
