"""What became of the requests and events of a period. Each has exactly one outcome."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, NamedTuple

from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.task import State, Task
from threadcrew.domain.triggers import event
from threadcrew.domain.usage import Spend

Delivery = Literal["delivered", "pending", "undeliverable", "discarded"]
Need = Literal["approval", "question", "paused", "undeliverable", "no_report", "suspended"]
Subject = Literal["task", "schedule", "trigger"]
Cut = Literal["retention", "time"]


class Outcome(StrEnum):
    ANSWERED = "answered"
    SILENT = "silent"
    """A bot has decided that the event needs no post."""
    COMMAND = "command"
    """A command or a button press that was carried out."""
    MERGED = "merged"
    """It became a part of another task: a later message of a burst, a hint, an awaited reply, or an event."""
    FILTERED = "filtered"
    """The event did not meet its trigger's `when`, or was only for waits and ended none."""
    DUPLICATE = "duplicate"
    """The event had come before. A message that a platform delivers again is not received again."""
    RUNNING = "running"
    """It goes on by itself: it is deferred, queued, at work, or its answer is still to be posted."""
    WAITING = "waiting"
    """It waits for a person, a time or an event."""
    STOPPED = "stopped"
    REFUSED = "refused"
    FAILED = "failed"


_OF_A_DONE_TASK: dict[Delivery, Outcome] = {
    "delivered": Outcome.ANSWERED,
    "pending": Outcome.RUNNING,
    "undeliverable": Outcome.FAILED,
    "discarded": Outcome.STOPPED,
}
_OF_AN_EVENT: dict[event.Outcome, Outcome] = {
    "due": Outcome.RUNNING,
    "filtered": Outcome.FILTERED,
    "unawaited": Outcome.FILTERED,
    "duplicate": Outcome.DUPLICATE,
    "gathered": Outcome.MERGED,
    "woke": Outcome.MERGED,
    "refused": Outcome.REFUSED,
}


class Attention(NamedTuple):
    """Something that needs a person. It has nobody's words or name, since the daily post goes outside the console."""

    kind: Subject
    id: str
    need: Need
    since: float

    def link(self, url: str) -> str:
        pages = {"task": f"tasks/{self.id}", "schedule": "schedules", "trigger": "schedules/triggers"}
        return f"{url}/#/console/{pages[self.kind]}"


@dataclass
class PeriodSummary:
    since: float
    until: float
    """The period includes `since`, and not `until`."""
    cut: Cut | None = None
    """Why `since` is later than was asked for."""
    received: Counter[str] = field(default_factory=Counter)
    """By the name of the source."""
    outcomes: Counter[tuple[str, Outcome]] = field(default_factory=Counter)
    spend: Spend = field(default_factory=Spend)
    attention: list[Attention] = field(default_factory=list)
    has_all_attention: bool = True

    def total(self, outcome: Outcome) -> int:
        return sum(self.outcomes[source, outcome] for source in self.received)

    @property
    def unaccounted(self) -> int:
        """How many were received and have no stored outcome. Anything but 0 means that records are missing."""
        return self.received.total() - self.outcomes.total()


def outcome_of(task: Task, delivery: Delivery) -> Outcome:
    match task.state:
        case State.WAITING | State.RUNNING if task.is_taken_as_hint:
            return Outcome.MERGED
        case State.WAITING | State.RUNNING:
            return Outcome.WAITING if task.open_approval else Outcome.RUNNING
        case State.UNCONFIRMED:
            return Outcome.WAITING
        case State.PAUSED:
            return Outcome.WAITING if task.question else Outcome.FAILED
        case State.STOPPED:
            return Outcome.STOPPED
        case State.REFUSED:  # a draft or a peer's call that fails is not paused, but ends
            return Outcome.FAILED if task.failures or (task.caller and task.attempts) else Outcome.REFUSED
        case State.DONE if not task.steps and task.attempts and not task.is_taken_as_hint:
            return Outcome.ANSWERED  # a confirmed schedule or trigger leaves its task without steps
        case State.DONE if not task.steps and task.has_message:
            return Outcome.COMMAND if task.route == "command" else Outcome.MERGED
        case State.DONE if task.features.firing and task.features.firing.is_silent:
            return Outcome.SILENT
    return Outcome.FAILED if lacks_report(task) else _OF_A_DONE_TASK[delivery]


def outcome_without_task(received: event.Event) -> Outcome | None:
    """The outcome of an event that has opened no task. None if its record says that it opened one."""
    return _OF_AN_EVENT.get(received.outcome)


def attention_to(task: Task, delivery: Delivery = "delivered") -> Attention | None:
    need = _need_of(task, delivery)
    return need and Attention("task", task.id, need, task.updated_at)


def lacks_report(task: Task) -> bool:
    """Whether a task's steps are done, and every attempt at its report has failed."""
    return task.state is State.DONE and task.current.role is Role.REPORT and task.reason is not None


def _need_of(task: Task, delivery: Delivery) -> Need | None:
    if task.state is State.DONE:
        return "undeliverable" if delivery == "undeliverable" else "no_report" if lacks_report(task) else None
    if task.active and task.open_approval:
        return "approval"
    if task.unfinished and task.question:
        return None if task.question.kind == "wait" else "question"
    return "paused" if task.state is State.PAUSED else None
