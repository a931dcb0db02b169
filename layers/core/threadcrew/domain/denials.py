from typing import Literal

Reason = Literal["unknown", "forbidden", "missing", "conflict", "too_large", "invalid", "too_often", "unavailable"]


class Denial(Exception):
    """Refuses a request to the API. `code` is for programs, and `message` for people."""

    def __init__(self, reason: Reason, code: str, message: str, *, field: str | None = None) -> None:
        """`field` is the part of the request that is at fault, such as "definition.model"."""
        super().__init__(message)
        self.reason, self.code, self.message, self.field = reason, code, message, field
