"""Parses untrusted YAML into nodes, within limits of size. Every failure is a `YAMLError`."""

from typing import Any

import yaml

MOST_VALUES = 100_000
DEEPEST = 10


class TooLarge(yaml.MarkedYAMLError):
    def __init__(self, mark: Any = None) -> None:
        super().__init__(
            problem=f"a file holds at most {MOST_VALUES:,} values, {DEEPEST} levels deep", problem_mark=mark
        )


def compose(content: str | bytes) -> yaml.Node | None:
    loader = _Loader(content)
    try:
        return loader.get_single_node()
    except (OverflowError, ValueError):
        problem = "a \\U in double quotes names no character: use single quotes"
        raise yaml.MarkedYAMLError(problem=problem, problem_mark=loader.get_mark()) from None
    except RecursionError:
        raise TooLarge(loader.get_mark()) from None


class _Loader(yaml.SafeLoader):
    """Counts values as it reads, because a few megabytes of short values would take minutes and gigabytes."""

    _values = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        self._values += index is not None  # a mapping's key has no index, and is not counted
        if self._values > MOST_VALUES:
            raise TooLarge(self.get_mark())
        return super().compose_node(parent, index)
