"""The base class and field types that `threadcrew.yaml` and `host.yaml` share."""

import re
from collections.abc import Callable
from typing import Annotated, Any, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict


class Mistake(ValueError):
    """An error from a check that spans several keys. `path` leads from the checked section to the key to fix."""

    def __init__(self, message: str, *path: str) -> None:
        super().__init__(message)
        self.path = path


def any_case(choices: Any) -> BeforeValidator:
    spellings = {choice.lower(): choice for choice in get_args(choices)}
    return BeforeValidator(lambda value: spellings.get(str(value).lower().replace("_", "-"), value))


def check(holds: Callable[[str], object], otherwise: str) -> AfterValidator:
    def checked(value: str) -> str:
        if not holds(value):
            raise ValueError(otherwise)
        return value

    return AfterValidator(checked)


def matching(pattern: str, otherwise: str) -> AfterValidator:
    return check(re.compile(pattern).fullmatch, otherwise)


LowerCase = Annotated[str, AfterValidator(str.lower)]
Url = Annotated[
    str,
    check(
        lambda url: urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname,
        "write a whole address, starting with https:// or http://",
    ),
]
Secret = Annotated[str, matching("[!-~]+", "this holds a space or a character that no key has")]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, frozen=True, use_attribute_docstrings=True)
