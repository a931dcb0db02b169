"""A direct task has no execution, because a plain answer needs none.

The model function dispatches and claims its attempt, and the deliver function accepts the result, by the rules that an
execution would apply. The task gets an execution as soon as it turns out to be slow, to fail or to have more steps.
"""

from threadcrew.domain.settings import Limits
from threadcrew.domain.task.deadlines import next_move
from threadcrew.domain.task.effects import Advance, Change, Start, StartInWorker, change
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.task import Task


def is_plain(task: Task) -> bool:
    """Whether the task asks one of our own bots for one answer, with nothing to fetch or to settle first."""
    is_one_answer = len(task.steps) == 1 and task.current.role is Role.ANSWER and "." not in task.bot
    is_held_up = task.needs or task.lacks_request or task.may_answer or task.features.offer
    return is_one_answer and not (is_held_up or task.plan)


def first_signal(task: Task) -> Start:
    return (StartInWorker if task.is_direct else Start)(task.id, task.run)


def hand_on(task: Task) -> Change:
    """Ends the model function's charge of a direct task. The deliver function then ends it, or starts an execution."""
    if not task.is_direct:
        return change(task)
    return change(task.replace(is_direct=False), Advance(task.address.conversation, task.id, task.run))


def is_slow(task: Task, now: float, limits: Limits) -> bool:
    """Whether a reminder may be due before the next renewal of the lease. Only an execution posts it on time."""
    return next_move(task, now, limits).wait_s <= limits.lease_s
