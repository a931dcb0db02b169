"""What every runtime provides."""

from pathlib import Path
from typing import NamedTuple, Protocol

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

    def message(self, *, is_first: bool) -> str:
        """The request, after as much of the conversation as the agent has not seen."""
        return "\n\n".join(filter(None, (self.work.history if is_first else self.work.news, self.work.request)))


class Runtime(Protocol):
    capabilities: dict[str, int]

    async def run(self, turn: Turn) -> Outcome:
        """Run one turn. Cancelling ends the agent's work, and an exception's message is posted as the reason."""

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
