"""JMESPath over an event's body."""

import hashlib
import json
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions, signature
from jmespath.visitor import Options, TreeInterpreter

from threadcrew.domain.triggers.event import MAX_KEY_CHARS

MAX_EXPRESSION_CHARS = 1_000
MOST_STEPS = 2_000_000
"""Of one evaluation. A short expression can double its data at every pipe, and a model may write one for a wait."""
_CHARS_A_STEP = 8
_COPYING = ("multi_select_list", "multi_select_dict", "literal", "function_expression")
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
        return _Interpreter(Options(custom_functions=_Functions())).visit(jmespath.compile(expression).parsed, data)
    except _FAILURES as error:
        raise FilterFailed(type(error).__name__) from None  # the library's message repeats the data


class _Interpreter(TreeInterpreter):  # type: ignore[misc]
    """Counts a step for each node that it evaluates, and for each value in what a node may have copied."""

    _steps = 0

    def visit(self, node: Any, *args: Any, **kwargs: Any) -> Any:
        result = super().visit(node, *args, **kwargs)
        uncounted = [result if node["type"] in _COPYING else None]
        while uncounted:
            value = uncounted.pop()
            self._steps += 1 + (len(value) // _CHARS_A_STEP if isinstance(value, str) else 0)
            if self._steps > MOST_STEPS:
                raise OverflowError
            if isinstance(value, list | dict):
                uncounted += [*value, *value.values()] if isinstance(value, dict) else value
        return result


class _Functions(Functions):  # type: ignore[misc]
    @signature({"types": ["string"]}, {"types": ["array-string"]})  # type: ignore[untyped-decorator]
    def _func_join(self, separator: str, texts: list[str]) -> str:
        """Only this function's result can be too large to make before it is counted."""
        if len(separator) * len(texts) > MOST_STEPS * _CHARS_A_STEP:
            raise OverflowError
        return separator.join(texts)
