"""Puts each labelled request to a model through the real planner, and compares what would have happened."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from threadcrew.agents.models.request import Asker
from threadcrew.agents.models.session import ModelSession, known_to_open_think
from threadcrew.agents.planner import Brief, consult
from threadcrew.delivery.phrasebook import say
from threadcrew.domain.bots.catalog import Catalog
from threadcrew.domain.settings import Model, ModelKey
from threadcrew.domain.task.attempt_results import AskBack, HandOver, Propose
from threadcrew.domain.task.origins import Scope
from threadcrew_infra.evaluation.requests import AUTHOR, CARDS, Request, Scores, read, tally
from threadcrew_infra.problem import Problem

_UNREACHABLE = ("reason.model_failed", "reason.model_refused", "reason.model_silent")


@dataclass(frozen=True)
class Case(Request):
    kind: str
    crew: list[str]


CASES = [Case(**case) for case in read("cases.toml")["cases"]]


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
    catalog = Catalog(Scope("", ""), AUTHOR)
    with asyncio.Runner() as runner:
        for case in CASES:
            brief = Brief(
                case.message(now),
                now,
                list(CARDS.values()),
                lambda bot: catalog.objection(bot, CARDS.get(bot)),
                background=case.conversation(now).text,
            )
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


def scores(outcomes: Sequence[Outcome]) -> Scores:
    return tally([(outcome.case, outcome.marks) for outcome in outcomes], ("usable", "kind", "crew", "order"))
