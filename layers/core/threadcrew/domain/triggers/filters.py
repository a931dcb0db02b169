"""JMESPath over an event's body."""

import hashlib
import json

import jmespath
from jmespath.exceptions import JMESPathError

from threadcrew.domain.triggers.event import MAX_KEY_CHARS

MAX_EXPRESSION_CHARS = 1_000
_FAILURES = (JMESPathError, ArithmeticError, RecursionError, TypeError, ValueError)
"""The library lets Python's own errors through, as when a text is compared with a number."""


class FilterFailed(Exception):
    """An expression cannot be applied to this body, as when a function is given a field that is missing."""


def fault(expression: str) -> str | None:
    """Why a text is not an expression that can be used, in the library's English."""
    if len(expression) > MAX_EXPRESSION_CHARS:
        return f"it is longer than {MAX_EXPRESSION_CHARS:,} characters"
    try:
        jmespath.compile(expression)
    except _FAILURES as error:
        return str(error).partition("\n")[0].removesuffix(", for expression:").removesuffix(":")
    return None


def parsed(body: str) -> object:
    """Returns a body's JSON value, or the body itself if it is not JSON."""
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return body


def matches(expression: str, data: object) -> bool:
    """Whether the data meets an expression, by JMESPath's idea of truth. Everything meets an empty one."""
    if not expression:
        return True
    value = _search(expression, data)
    return value is not None and value is not False and value not in ("", [], {})


def key_of(expression: str, data: object) -> str:
    """The value of an expression as short text. It is empty where the expression has no value."""
    try:
        value = _search(expression, data) if expression else None
    except FilterFailed:
        return ""
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    text = text.encode(errors="replace").decode()
    return text if len(text) <= MAX_KEY_CHARS else f"{text[: MAX_KEY_CHARS - 17]}…{short_digest(text)}"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def short_digest(text: str) -> str:
    return digest(text)[:16]


def _search(expression: str, data: object) -> object:
    try:
        return jmespath.search(expression, data)
    except _FAILURES as error:
        raise FilterFailed(type(error).__name__) from None  # the library's message repeats the data
