"""An agent that speaks the Agent Client Protocol. It runs only while it has a step, if it can load a context again."""

from pathlib import Path

from threadcrew.wire.messages import Outcome
from threadcrew_host.config import BotConfig
from threadcrew_host.permissions.sessions import Asking
from threadcrew_host.runtimes.acp_agent import Agent
from threadcrew_host.runtimes.contract import Turn

_MOST_KEPT = 4


class Acp:
    capabilities = {"streaming": 1, "approvals": 1, "cancel": 1, "files": 1}

    def __init__(self, bot: BotConfig) -> None:
        self._command = bot.command
        self._opens_think = bot.opens_think
        self._must_ask = not bot.acts_without_asking
        self._kept: dict[Path, Agent] = {}
        """Agents that hold their context only while they run, the longest unused first."""

    async def run(self, turn: Turn) -> Outcome:
        agent = self._kept.pop(turn.memory, None)
        if agent and not agent.is_running:
            await agent.close()
            agent = None
        agent = agent or self._new_agent(turn)
        turn.step.writing.opens_think = self._opens_think
        try:
            outcome = await agent.take(turn)
        except BaseException:
            await agent.close()
            raise
        if agent.can_load:
            await agent.close()
        else:
            self._kept[turn.memory] = agent
            if len(self._kept) > _MOST_KEPT:
                await self._kept.pop(next(iter(self._kept))).close()
        return outcome

    def _new_agent(self, turn: Turn) -> Agent:
        assert turn.directory
        asking = Asking(self._command, turn.directory, turn.environment) if self._must_ask else None
        return Agent(self._command, turn.directory, turn.environment, asking=asking)

    async def close(self) -> None:
        while self._kept:
            await self._kept.popitem()[1].close()


start = Acp
