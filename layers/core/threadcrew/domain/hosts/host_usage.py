"""What an attempt on a host has used: by its host's reports, or else by an estimate."""

from typing import NamedTuple

from threadcrew.domain.record import Record
from threadcrew.domain.usage import BYTES_PER_TOKEN

_TOKENS_A_TOOL_CALL = 20_000
"""An estimate for the context that the model reads again after each tool call, which we do not see."""


class UsageReport(NamedTuple):
    """The totals of an attempt so far."""

    tokens: int
    dollars: float | None
    characters: int
    tool_calls: int


class HostUsage(Record, frozen=True):
    """An attempt's usage. It outlasts the attempt, since an agent may report its cost only after it is stopped."""

    host: str
    attempt: int
    bot: str
    tokens: int = 0
    dollars: float | None = None
    prompt_bytes: int = 0
    characters: int = 0
    """How many characters the agent has written."""
    tool_calls: int = 0

    @property
    def is_reported(self) -> bool:
        return bool(self.tokens) or self.dollars is not None

    @property
    def estimated_tokens(self) -> int:
        return (self.prompt_bytes + self.characters) // BYTES_PER_TOKEN + self.tool_calls * _TOKENS_A_TOOL_CALL

    def raised_to(self, report: UsageReport) -> "HostUsage":
        """Raise each total to the report's. That is idempotent, so a report may arrive twice."""
        return self.replace(
            tokens=max(report.tokens, self.tokens),
            dollars=self.dollars if report.dollars is None else max(report.dollars, self.dollars or 0),
            characters=max(report.characters, self.characters),
            tool_calls=max(report.tool_calls, self.tool_calls),
        )
