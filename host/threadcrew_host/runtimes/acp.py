"""The runtime for Agent Client Protocol agents. One that can reload its session runs only during a step."""

from pathlib import Path

from threadcrew.wire.messages import Outcome
from threadcrew_host.config import BotConfig
from threadcrew_host.runtimes.acp_agent import Agent
from threadcrew_host.runtimes.contract import Turn
from threadcrew_host.runtimes.turns import take_turns

_MOST_KEPT = 4


class Acp:
    capabilities = {"streaming": 1, "approvals": 1, "cancel": 1, "files": 1, "hints": 1}

    def __init__(self, bot: BotConfig) -> None:
        self._command = bot.command
        self._opens_think = bot.opens_think
        self._must_ask = not bot.acts_without_asking
        self._kept: dict[Path, Agent] = {}
        """Running agents that cannot reload a session, least recently used first."""

    async def run(self, turn: Turn) -> Outcome:
        agent = self._kept.pop(turn.memory, None)
        if agent and not agent.is_running:
            await agent.close()
            agent = None
        assert turn.directory
        agent = agent or Agent(self._command, turn.directory, turn.environment, must_ask=self._must_ask)
        turn.step.draft.opens_think = self._opens_think
        try:
            outcome = await take_turns(turn, agent.take)
        except BaseException:
            await agent.close()
            raise
        if agent.can_load or outcome.goes_on_later:
            await agent.close()
        else:
            self._kept[turn.memory] = agent
            if len(self._kept) > _MOST_KEPT:
                await self._kept.pop(next(iter(self._kept))).close()
        return outcome

    async def close(self) -> None:
        while self._kept:
            await self._kept.popitem()[1].close()


start = Acp
