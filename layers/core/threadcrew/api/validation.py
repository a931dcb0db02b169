"""Turns a pydantic validation error into one that a person can read, and a form can show at its field."""

from collections.abc import Mapping
from typing import Any

from threadcrew.api.fields import Failure, Rule

_RULES: dict[str, Rule] = {
    "missing": "required",
    "string_too_short": "required",
    "too_short": "required",
    "string_too_long": "too_long",
    "too_long": "too_many",
    "greater_than": "too_small",
    "greater_than_equal": "too_small",
    "less_than": "too_large",
    "less_than_equal": "too_large",
    "extra_forbidden": "unexpected",
}
_WORDS: dict[Rule, str] = {
    "required": "is required",
    "too_long": "can have at most {limit:,} characters",
    "too_many": "can have at most {limit:,} entries",
    "too_small": "has to be at least {limit:,}",
    "too_large": "can be at most {limit:,}",
    "malformed": "is not in the expected form",
    "unexpected": "is not a field of this request",
}
_BOUNDS = {"max_length": 0, "ge": 0, "le": 0, "gt": 1, "lt": -1}
"""What to add to each kind of pydantic bound to get the last whole number that it allows."""


def failure(error: Mapping[str, Any]) -> Failure:
    if error["type"] == "json_invalid":
        return Failure(code="invalid", message="The body is not valid JSON.")
    rule, context = _RULES.get(error["type"], "malformed"), error.get("ctx") or {}
    field = ".".join(map(str, error["loc"][1:])) or None
    limit = next((int(context[bound]) + step for bound, step in _BOUNDS.items() if bound in context), None)
    why = f": {context['error']}" if error["type"] == "value_error" else ""
    message = f"{f'`{field}`' if field else 'The body'} {_WORDS[rule].format(limit=limit)}{why}."
    return Failure(code="invalid", message=message, field=field, rule=rule, limit=limit)
