"""The structured outputs and decisions of models. The docstrings and descriptions here are sent to them."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

Text = Annotated[str, Field(max_length=1500)]


class HandOver(BaseModel):
    """Have one listed bot answer a job of its speciality."""

    bot: str


class AskPlanner(BaseModel):
    """For several bots, a task room, discussion, proposal, software, or an unlisted specialist."""


class AskDesigner(BaseModel):
    """To create, change, restore or delete bots."""


class Build(BaseModel):
    """To have a report's proposal built, or delivered software changed."""


class Schedule(BaseModel):
    """For reminders, or later, regular or triggered jobs."""


class Trigger(BaseModel):
    """To make, change, pause or delete a job for whenever a webhook, post or reaction comes."""


class Control(BaseModel):
    """Act on the author's tasks, resend a report's part, or delete this task room."""

    action: Literal["stop", "continue", "status", "resend_part", "delete_room"]
    task: Annotated[str, Field(pattern="^[0-9a-z]{0,14}$")] = ""
    part: Literal[1, 2, 3] = 1


class Personalise(BaseModel):
    """Only when asked: replace your name, or all standing instructions, for this author."""

    name: Annotated[str, Field(max_length=40)] | SkipJsonSchema[None] = None
    instructions: Text | SkipJsonSchema[None] = None


class AnswerQuestion(BaseModel):
    """When the request clearly accepts, rejects, or asks for a change to, an open question."""

    task: str
    answer: Literal["yes", "no", "change"]


class PlannedStep(BaseModel):
    bot: str
    duty: Text = ""
    order: int = 0
    round: Annotated[int, Field(ge=1, le=1000)] = 1
    keep: Annotated[int | None, Field(description="In an edit: the number of the step that this is, unchanged")] = None


class Planned(BaseModel):
    """Your decision."""

    kind: Literal["one_bot", "crew", "discussion", "proposal", "new_bot", "software", "question", "need_cards"]
    steps: Annotated[list[PlannedStep], Field(max_length=200)] = []
    goal: Text = ""
    bounds: Text = ""
    topic: Annotated[str, Field(max_length=200)] = ""
    place: Literal["default", "here", "room"] | None = None
    asked_for_bots: int | None = None
    question: Text = ""
    cards: list[str] = []
    revises: Annotated[bool, Field(description="The request is for a new version of the last report")] = False


class Verdict(BaseModel):
    """Your verdict."""

    finding: Literal["done", "refusal", "error", "acknowledgement", "off_topic"]
    reason: Text = ""


class FinalReport(BaseModel):
    """The report, each field in Markdown."""

    result_step: int = 0
    result: str = ""
    conflicts: str
    contributions: str
    next_steps: str = ""
