"""Puts each labelled request to a model through the real planner, and compares what would have happened."""

import asyncio
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files

from threadcrew.agents.models.request import Asker
from threadcrew.agents.models.session import ModelSession, known_to_open_think
from threadcrew.agents.planner import Brief, consult
from threadcrew.delivery.phrasebook import say
from threadcrew.domain.bots.catalog import Card, Catalog
from threadcrew.domain.messages.message import Author, Message
from threadcrew.domain.settings import Model, ModelKey
from threadcrew.domain.task.attempt_results import AskBack, HandOver, Propose
from threadcrew.domain.task.origins import Scope
from threadcrew.platforms.web.inbound import address
from threadcrew_infra.problem import Problem

_DATA = tomllib.loads(files(__package__).joinpath("cases.toml").read_text(encoding="utf-8"))
_AUTHOR = Author("eval", "Alice")
_UNREACHABLE = ("reason.model_failed", "reason.model_refused", "reason.model_silent")

CARDS = {name: Card(name, text) for name, text in _DATA["bots"].items()}


@dataclass(frozen=True)
class Case:
    request: str
    kind: str
    crew: list[str]

    @property
    def language(self) -> str:
        return "zh-CN" if any("\u4e00" <= character <= "\u9fff" for character in self.request) else "en"


CASES = [Case(**case) for case in _DATA["cases"]]


@dataclass(frozen=True)
class Outcome:
    case: Case
    kind: str | None
    """The kind of decision, or None if the model gave no usable one."""
    crew: list[str]

    @property
    def marks(self) -> dict[str, bool]:
        """Whether each part of the decision was right. Crew and order count only where bots should work."""
        marks = {"usable": self.kind is not None, "kind": self.kind == self.case.kind}
        if self.case.crew:
            marks |= {"crew": set(self.crew) == set(self.case.crew), "order": self.crew == self.case.crew}
        return marks


def evaluate(models: Asker, name: str, model: Model, key: ModelKey) -> Iterator[Outcome]:
    session, now = ModelSession(models, name, model, key, known_to_open_think(model)), datetime.now(UTC)
    catalog = Catalog(Scope("", ""), _AUTHOR)
    with asyncio.Runner() as runner:
        for case in CASES:
            message = Message("eval", "1", address("eval"), _AUTHOR, case.request, now.timestamp(), "1")
            brief = Brief(message, now, list(CARDS.values()), lambda bot: catalog.objection(bot, CARDS.get(bot)))
            planned, result = runner.run(consult(brief, session.ask))
            if case is CASES[0] and result.error and result.error.key in _UNREACHABLE:
                raise Problem(f"The model cannot be scored: {say(result.error, 'en')}.")
            match result.decision:
                case HandOver(bot):
                    yield Outcome(case, "one_bot", [bot])
                case Propose(plan) if plan.for_software:
                    yield Outcome(case, "software", [])
                case Propose(plan):
                    yield Outcome(case, plan.kind, list(plan.crew))
                case AskBack():
                    yield Outcome(case, "question", [])
                case decision:
                    yield Outcome(case, planned.kind if decision and planned else None, [])


def scores(outcomes: Sequence[Outcome]) -> dict[str, dict[str, tuple[int, int]]]:
    """Returns (right, total) by language and by mark."""
    table = {}
    for language in ("en", "zh-CN", "all"):
        marks = [outcome.marks for outcome in outcomes if language in ("all", outcome.case.language)]
        table[language] = {
            name: (sum(each.get(name, False) for each in marks), sum(name in each for each in marks))
            for name in ("usable", "kind", "crew", "order")
        }
    return table
