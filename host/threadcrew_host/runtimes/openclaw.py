"""An OpenClaw gateway, by its Chat Completions endpoint. Its token is full operator access, and stays on the host."""

from threadcrew.wire.messages import Outcome
from threadcrew_host.config import BotConfig
from threadcrew_host.home import save
from threadcrew_host.runtimes.completion_stream import Endpoint
from threadcrew_host.runtimes.completions import Completions
from threadcrew_host.runtimes.contract import Turn
from threadcrew_host.runtimes.model import Model
from threadcrew_host.runtimes.turns import take_turns


class OpenClaw(Completions):
    def __init__(self, bot: BotConfig) -> None:
        self._agent = bot.agent
        reads = set(bot.reads) - {"pdf"}  # this endpoint drops one without a word
        endpoint = Endpoint(f"{(bot.url or '').rstrip('/')}/v1", bot.token, is_agent=True)
        super().__init__(Model(endpoint, f"openclaw/{bot.agent}", bot.opens_think), reads)

    async def run(self, turn: Turn) -> Outcome:
        return await take_turns(turn, self._take)

    async def _take(self, turn: Turn) -> Outcome:
        """Ask the gateway, which keeps the history under our session key, apart from the agent's main chat."""
        key = f"agent:{self._agent}:threadcrew-{turn.memory.stem.encode('punycode').decode()}"
        text, headers = turn.message(is_first=not turn.memory.exists()), {"x-openclaw-session-key": key}
        outcome = await self.ask(turn, [], text, headers)
        save(turn.memory, key)
        return outcome


start = OpenClaw
