"""What each kind of step, question and command does. Only through these rows does a lower layer reach a feature.

What the pure rules know of a kind is in `domain/task/`: `questions.FORMS` and `plans.DRAFTERS`.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar, cast

from threadcrew.domain.builds.project import Project
from threadcrew.domain.messages.message import Message
from threadcrew.domain.phrases import Phrase
from threadcrew.domain.task import questions
from threadcrew.domain.task.attempt_results import Command, Result
from threadcrew.domain.task.effects import Change
from threadcrew.domain.task.origins import Scope
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.task import Task
from threadcrew.store import Store
from threadcrew.tasks.transaction import Transaction

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class Lazy(Generic[P, R]):
    """A function, named as "module:function", whose module is imported on first use to keep cold starts short."""

    path: str

    def load(self) -> Callable[P, R]:
        module, name = self.path.split(":")
        return cast("Callable[P, R]", getattr(import_module(f"threadcrew.{module}"), name))

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.load()(*args, **kwargs)


class StepKind(NamedTuple):
    work: Lazy[[Any], Awaitable[Result]] = Lazy("agents.specialist:work")
    """Runs one attempt in the model function. It takes an `agents.job.Job`."""
    obstacle: Lazy[[Store, Task], Phrase | None] | None = None
    """Says why the task has to pause before this step."""
    carry_out: Lazy[[Transaction, Task], Change] | None = None
    """Does the step in the transaction that dispatches it, in place of `work`. No cap on spending holds it up."""


class QuestionKind(NamedTuple):
    on_yes: Lazy[[Transaction, Task, Task], None] | None = None
    """Checks and writes other records, or raises `Refusal`. It takes the answer's task, then the question's."""
    on_answer: Lazy[[Transaction, Task, Task, Command], Phrase] | None = None
    """Takes every answer in place of the general rules, and returns the response. It takes the tasks like `on_yes`."""


class CommandKind(NamedTuple):
    carry_out: Lazy[[Transaction, Task, Command], Change]
    fits: Lazy[[Store, Scope, Message, Command], bool] | None = None
    """Whether words that were not addressed to us are meant as this command. Without it, they never are."""


STEPS: dict[Role, StepKind] = {
    Role.ANSWER: StepKind(),
    Role.WORK: StepKind(),
    Role.PLAN: StepKind(Lazy("agents.planner:plan")),
    Role.REPORT: StepKind(Lazy("agents.report:write")),
    Role.DESIGN: StepKind(Lazy("features.bot_design.designer:design")),
    Role.TRIAL: StepKind(obstacle=Lazy("features.bot_design.rights:obstacle")),
    Role.PROVISION: StepKind(
        obstacle=Lazy("features.bot_design.rights:obstacle"), carry_out=Lazy("features.bot_design.changes:carry_out")
    ),
    Role.SCHEDULE: StepKind(Lazy("features.schedules.scheduler:draft")),
    Role.TRIGGER: StepKind(Lazy("features.triggers.drafter:draft")),
    Role.CONTRACT: StepKind(Lazy("features.builds.builder:draft")),
    Role.BUILD: StepKind(Lazy("features.builds.builder:stand_in")),
    Role.HANDOVER: StepKind(Lazy("features.builds.handover:hand_over")),
}

QUESTIONS: dict[questions.Kind, QuestionKind] = {
    "plan": QuestionKind(Lazy("tasks.commands.answers:check_crew")),
    "planner": QuestionKind(),
    "next_bot": QuestionKind(Lazy("tasks.commands.answers:check_next_bot")),
    "budget": QuestionKind(),
    "delete_room": QuestionKind(Lazy("tasks.commands.answers:check_room_can_go")),
    "design": QuestionKind(),
    "revision": QuestionKind(),
    "delete_bot": QuestionKind(),
    "schedule": QuestionKind(Lazy("features.schedules.operations:make")),
    "trigger": QuestionKind(Lazy("features.triggers.commands:confirm")),
    "contract": QuestionKind(Lazy("features.builds.projects:begin")),
    "approval": QuestionKind(),
    "step": QuestionKind(),
    "connect": QuestionKind(on_answer=Lazy("features.connections.questions:answer")),
    "share": QuestionKind(on_answer=Lazy("features.connections.questions:answer")),
    "wait": QuestionKind(on_answer=Lazy("features.waits.steps:answer")),
    "files": QuestionKind(),
}

COMMANDS: dict[str, CommandKind] = {
    "schedules": CommandKind(Lazy("features.schedules.operations:obey"), Lazy("features.schedules.operations:fits")),
    "triggers": CommandKind(Lazy("features.triggers.commands:obey"), Lazy("features.triggers.commands:fits")),
    "crews": CommandKind(Lazy("features.crews.commands:obey")),
    "connections": CommandKind(Lazy("features.connections.commands:obey"), Lazy("features.connections.commands:fits")),
}
"""The features' commands, by `Command.family`."""

project_to_revise: Lazy[[Store, Task, Message], Project | None] = Lazy("features.builds.projects:to_revise")
