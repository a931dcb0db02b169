"""A step that runs on a host or at a peer. Once begun it may have acted, so it never runs again unasked."""

from threadcrew.domain.audit import Audit
from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import Limits
from threadcrew.domain.task import attempt_end, basic_rules, pauses
from threadcrew.domain.task.attempt_results import Result
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.result_checks import is_checked
from threadcrew.domain.task.task import Attempt, State, Task


def send(task: Task, attempt: Attempt, where: str, now: float) -> Change:
    """Dispatches an attempt to a host or a peer. The task gives up its conversation's turn."""
    tooling = task.tooling if task.tooling and task.tooling.waits else None
    return change(
        task.replace(attempt=attempt, attempts=attempt.number, dispatched_at=now, queues=False, tooling=tooling),
        Audit("dispatched", bot=task.bot, attempt=attempt.number, reason=where),
    )


def hand_in(task: Task, result: Result, now: float) -> Change:
    """A result that comes during a pause is kept for `continue`."""
    returned = basic_rules.returned(task, result, now)
    if task.state is not State.PAUSED:
        return returned
    assert returned.task.attempt
    if isinstance(failure := attempt_end.outcome(returned.task.attempt, now), Phrase):
        return returned.then(lambda task: fail(task, failure))
    kept = Notice(phrase("host.result_kept", task=task.id, bot=task.bot), buttons=pauses.buttons(task))
    return returned.then(lambda task: change(task, kept))


def take(task: Task, result: Result, now: float, limits: Limits) -> Change:
    """Accepts a result, or first has the model function check it against its duty or look up a bot that it calls."""
    may_call_a_bot = result.text.startswith(("@", "＠")) and not (result.peer or task.caller)
    if not result.denied and (is_checked(task) or may_call_a_bot):
        return review(task, result, now)
    return attempt_end.accept(task, result, now, limits)


def review(task: Task, result: Result, now: float) -> Change:
    """Ends the attempt, and leaves its result to the model function."""
    return change(task.replace(attempt=None, draft=result, progress_at=now, reminders=0))


def fail(task: Task, why: Phrase, *, may_have_acted: bool = True) -> Change:
    failed = change(task.replace(attempt=None), Audit("failed", bot=task.bot, attempt=task.attempts, reason=why.key))
    pause = basic_rules.pause_after_acting if may_have_acted else basic_rules.pause
    return failed.then(lambda task: pause(task, why))
