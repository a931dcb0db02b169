"""Puts each labelled request to a model with the concierge's prompt, cards and decisions, and marks its choice."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from threadcrew.agents import concierge, outputs
from threadcrew.agents.card_choice import CardChoice
from threadcrew.agents.models.request import Ask, Asker, Prompt, Reply, spec_of, tool_name
from threadcrew.agents.models.session import ModelSession, known_to_open_think
from threadcrew.agents.steering import AskPerson
from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.domain.messages.routing import bot_name
from threadcrew.domain.phrases import Phrase
from threadcrew.domain.settings import Model, ModelKey
from threadcrew.domain.task.transcripts import Transcript, Turn
from threadcrew.prompts import prompt
from threadcrew.prompts.fences import fenced
from threadcrew_infra.evaluation.requests import CARDS, Request, Scores, read, tally

_SEARCHES = 2
_FORMS = {tool_name(form): form for form in (*concierge.TOOLS, AskPerson)}


@dataclass(frozen=True)
class Case(Request):
    choice: str
    bot: str = ""


CASES = [Case(**case) for case in read("concierge_cases.toml")["cases"]]


@dataclass(frozen=True)
class Outcome:
    case: Case
    choice: str | None
    """None if the model gave neither words nor a well-formed call."""
    bot: str = ""

    @property
    def marks(self) -> dict[str, bool]:
        """Whether each part of the choice was right. The bot counts only where one should take over."""
        marks = {"usable": self.choice is not None, "choice": self.choice == self.case.choice}
        return marks | ({"bot": self.bot == self.case.bot} if self.case.bot else {})


def evaluate(models: Asker, name: str, model: Model, key: ModelKey) -> Iterator[Outcome]:
    session, now = ModelSession(models, name, model, key, known_to_open_think(model)), datetime.now(UTC)
    with asyncio.Runner() as runner:
        for case in CASES:
            yield _outcome(case, runner.run(_last_reply(case, now, session.ask)))


def scores(outcomes: Sequence[Outcome]) -> Scores:
    return tally([(outcome.case, outcome.marks) for outcome in outcomes], ("usable", "choice", "bot"))


async def _last_reply(case: Case, now: datetime, ask: Ask) -> Reply:
    """Asks the model, and answers its searches of the cards."""
    cards = CardChoice(list(CARDS.values()), concierge.CARD_BYTES)
    message, history = case.message(now), case.conversation(now)
    tools = {tool.spec.name: tool for tool in cards.toolset.tools}
    request = prompt.request(message, now, cards.background, history.text, cards.for_request(case.request, history))
    specs = *(tool.spec for tool in tools.values()), *map(spec_of, _FORMS.values())
    shown = Prompt(concierge.system(message, ""), request, specs)
    reply = await ask(shown)
    while reply.tool in tools and len(shown.turns) < _SEARCHES:
        call = reply.calls[0]
        try:
            found = (await tools[call.tool].run(call.parsed or {}, Transcript())).text
        except ToolFailure as failure:
            found = str(failure)
        turn = Turn(reply.text, (call.replace(output=fenced("tool_output", found)),), reply.reasoning)
        shown = shown._replace(turns=(*shown.turns, turn))
        reply = await ask(shown)
    return reply


def _outcome(case: Case, reply: Reply) -> Outcome:
    """Words with a question mark count as asking back, but only where the label expects that."""
    if not reply.tool:
        asks = case.choice == "ask" and any(mark in reply.text for mark in "?\uff1f")
        return Outcome(case, "ask" if asks else "answer" if reply.text.strip() else None)
    if reply.tool not in _FORMS or isinstance(call := reply.parsed(_FORMS[reply.tool]), Phrase):
        return Outcome(case, None)
    if isinstance(call, AskPerson):
        return Outcome(case, "ask")
    return Outcome(case, reply.tool, bot_name(call.bot) if isinstance(call, outputs.HandOver) else "")
