"""The section `crews`: plans that run by their name."""

import re
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Annotated, Self

from pydantic import Field, model_validator

from threadcrew.domain.crews.crew import MAX_STEPS, MAX_TEXT_CHARS, hides
from threadcrew.domain.messages.routing import CONCIERGE_IN_CHINESE, NAME, REFERENCE
from threadcrew.domain.settings import BUILT_IN, CONCIERGE
from threadcrew.domain.task.plans import Kind, Plan, Role, Step
from threadcrew_infra.config.fields import LowerCase, Mistake, Section, any_case

Words = Annotated[str, Field(max_length=MAX_TEXT_CHARS)]


class StepSection(Section):
    bot: LowerCase
    """The step's bot: one under `bots`, `concierge`, or a peer's as `bot.peer`."""
    duty: Words = ""
    """What the bot is to do in this step."""
    round: Annotated[int, Field(ge=1, le=1000)] = 1
    """The step's round, for a discussion in which bots speak several times."""


class CrewSection(Section):
    goal: Words
    """What the crew is to achieve. Each request adds its own words."""
    steps: tuple[StepSection, ...]
    """The steps, in the order in which they run."""
    bounds: Words = ""
    """The limits that every step keeps to."""
    kind: Annotated[Kind, any_case(Kind)] = "crew"
    """The kind of work. A `proposal` always ends in a report, and the others do if they have several steps."""
    room: bool = False
    """Whether each run opens a room of its own. A scheduled run never does."""

    def plan(self, name: str) -> Plan:
        steps = tuple(Step(each.bot, Role.WORK, each.duty, each.round) for each in self.steps)
        return Plan(self.kind, self.goal, steps, self.bounds, name, "room" if self.room else "here")

    @model_validator(mode="after")
    def _steps_can_run(self) -> Self:
        if not 0 < len(self.steps) <= MAX_STEPS:
            raise Mistake(f"a crew has 1 to {MAX_STEPS} steps, such as {{bot: writer, duty: Write it.}}", "steps")
        for index in range(1, len(self.steps)):
            if self.steps[index].round < (last := self.steps[index - 1].round):
                raise Mistake(f"this step follows round {last}. Write {last} or more", "steps", str(index), "round")
        return self


def check(crews: Mapping[str, CrewSection], bots: Collection[str]) -> None:
    known = [*bots, CONCIERGE]
    for name, crew in crews.items():
        if not re.fullmatch(NAME, name):
            raise Mistake("a crew's name is one word of up to 40 letters, digits, _ and -", "crews", name)
        if taken := next((bot for bot in (*BUILT_IN, CONCIERGE_IN_CHINESE, *bots) if hides(bot, name)), None):
            raise Mistake(f"a request for this crew would go to the bot {taken}. Choose another name", "crews", name)
        for index, step in enumerate(crew.steps):
            if step.bot not in known and not re.fullmatch(REFERENCE, step.bot):
                advice = f"Add it under bots, or use one of: {', '.join(get_close_matches(step.bot, known, 5, 0))}"
                path = "crews", name, "steps", str(index), "bot"
                raise Mistake(f"there is no bot named {step.bot!r}. {advice}", *path)
