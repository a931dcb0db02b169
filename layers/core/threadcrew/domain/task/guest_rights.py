"""What a shared room's guest may do at its home: ask the bots that were lent to them, and steer their own tasks.

Approving a call and raising a budget are left to the home's people. So is every command that is not listed here.
"""

from threadcrew.domain.messages.message import Author
from threadcrew.domain.phrases import Refusal
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.questions import CHOICES, Kind
from threadcrew.domain.task.task import Task

_COMMANDS = ("yes", "no", "change", "stop", "continue", *CHOICES)
_QUESTIONS: tuple[Kind, ...] = ("step", "planner", "plan", "next_bot")


def check_command(author: Author, verb: str) -> None:
    if author.home and verb not in _COMMANDS:
        raise Refusal("not_for_guests")


def may_answer(kind: str, verb: str) -> bool:
    return kind in _QUESTIONS or (kind, verb) == ("budget", "no")


def check_answer(author: Author, kind: Kind, verb: str) -> None:
    if author.home and not may_answer(kind, verb):
        raise Refusal("not_for_guests")


def bots_needed(task: Task) -> set[str]:
    """The bots that have yet to work on a task. A plan is the concierge's, and a hint runs in another task's step."""
    steps = () if task.features.offer else task.steps[task.step :]
    return {CONCIERGE if step.role is Role.PLAN else step.bot for step in steps if step.role is not Role.REPORT}
