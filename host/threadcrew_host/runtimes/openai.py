"""The runtime for a Chat Completions server. The server is stateless, so the context's turns are kept here."""

from threadcrew.domain.text.reasoning import opens_think
from threadcrew.prompts.fences import joined
from threadcrew.prompts.texts import TEXTS
from threadcrew.wire.messages import Outcome
from threadcrew_host.config import BotConfig
from threadcrew_host.home import load, save
from threadcrew_host.runtimes.completion_stream import Endpoint
from threadcrew_host.runtimes.completions import Completions
from threadcrew_host.runtimes.contract import Turn
from threadcrew_host.runtimes.model import Model
from threadcrew_host.runtimes.turns import take_turns

_REMEMBERED_CHARS = 24_000

Turns = list[dict[str, str]]


class OpenAI(Completions):
    def __init__(self, bot: BotConfig) -> None:
        name = bot.model or ""
        opens = opens_think(name) if bot.opens_think is None else bot.opens_think
        endpoint = Endpoint(bot.base_url or "", bot.api_key, first_token_s=bot.first_token_s)
        super().__init__(Model(endpoint, name, opens), bot.reads)

    async def run(self, turn: Turn) -> Outcome:
        earlier = load(turn.memory, Turns) or []

        async def take(turn: Turn) -> Outcome:
            text = turn.message(is_first=not earlier)
            outcome, asked = await self.ask(turn, earlier, text, {}), turn.step.steering.question
            passed = turn.step.steering.passed_to is not None and TEXTS["hosts"]["passed_earlier"]
            waits = turn.step.steering.waits and TEXTS["hosts"]["waiting_earlier"]
            if said := joined(outcome.text, asked and asked.question, passed, waits):
                earlier.extend([{"role": "user", "content": text}, {"role": "assistant", "content": said}])
                save(turn.memory, _latest(earlier))
            return outcome

        return await take_turns(turn, take)


def _latest(turns: Turns) -> Turns:
    while sum(len(message["content"]) for message in turns) > _REMEMBERED_CHARS:
        turns = turns[2:]
    return turns


start = OpenAI
