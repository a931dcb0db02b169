"""What every runtime provides."""

from pathlib import Path
from typing import NamedTuple, Protocol

from threadcrew.prompts.fences import joined
from threadcrew.wire.messages import LONGEST_RESULT, Outcome, Work
from threadcrew_host.config import BotConfig
from threadcrew_host.steps.step import Step
from threadcrew_host.steps.step_directories import StepDirectories

TOO_LONG = f"its answer was longer than {LONGEST_RESULT:,} characters"


class Turn(NamedTuple):
    step: Step
    work: Work
    memory: Path
    """The runtime's own file for this bot in this context."""
    directory: Path | None
    environment: dict[str, str]
    directories: StepDirectories
    hints: tuple[str, ...] = ("",)
    """The text of the author's hints for each of the step's turns so far."""

    @property
    def is_further(self) -> bool:
        return len(self.hints) > 1

    def message(self, *, is_first: bool) -> str:
        """Return the parts of the conversation, the request and its hints that the agent has not seen."""
        if self.is_further and not is_first:
            return self.hints[-1]
        return joined(self.work.history if is_first else self.work.news, self.work.request, *self.hints)


class Runtime(Protocol):
    capabilities: dict[str, int]

    async def run(self, turn: Turn) -> Outcome:
        """Run a step's turns. Cancelling ends the agent's work, and an exception's message is posted as the reason."""

    async def close(self) -> None: ...


class Runner(NamedTuple):
    """A bot as this host runs it."""

    name: str
    """A name that no other bot on this host has."""
    config: BotConfig
    runtime: Runtime


class AgentFailed(Exception):
    pass


class OverLimit(Exception):
    """The agent was stopped in mid-turn, as its step has reached a budget or a cap."""
