"""The record of a fuzz target, and the inputs that several subjects share."""

from collections.abc import Callable
from typing import NamedTuple

from hypothesis import strategies as st

from tests.fuzz import (
    pieces,
)
from tests.fuzz.mutating import texts


class Target(NamedTuple):
    parse: Callable
    inputs: st.SearchStrategy
    holds: Callable
    """Of the input and the result."""
    refusals: tuple = ()


TOKEN = "xoxb-1234567890-HIDDENHIDDEN"
MARKDOWN = texts(pieces.MARKDOWN)


def around(pieces, middle):
    return st.tuples(texts(pieces), texts(pieces)).map(f" {middle} ".join)


def only_drops(text, result):
    rest = iter(text)
    return all(character in rest for character in result)
