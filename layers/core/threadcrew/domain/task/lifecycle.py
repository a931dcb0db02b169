"""What executions, workers and the sweeper do to a task. A rule that does not apply returns the task as it was."""

from collections.abc import Sequence
from typing import NamedTuple

from threadcrew.domain.audit import Audit
from threadcrew.domain.connections import personal
from threadcrew.domain.connections.usage import NeedConnection
from threadcrew.domain.federation import outgoing_calls
from threadcrew.domain.federation.calls import open_call
from threadcrew.domain.files.file import File, Unread
from threadcrew.domain.hosts import host_steps
from threadcrew.domain.messages.message import Address
from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import Limits
from threadcrew.domain.task import (
    absences,
    approvals,
    attempt_end,
    basic_rules,
    direct,
    outages,
    remote_steps,
    steering,
    user_actions,
    waiting,
)
from threadcrew.domain.task.attempt_results import AskPerson, NeedApproval, Reauthorized, Result
from threadcrew.domain.task.deadlines import next_move, reminder_times, reminders_due
from threadcrew.domain.task.effects import Change, Dispatch, Gather, Wake, change
from threadcrew.domain.task.placements import Stage, Tooling
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.questions import Question
from threadcrew.domain.task.result_checks import bounded
from threadcrew.domain.task.task import Attempt, State, Task
from threadcrew.domain.task.transcripts import Transcript
from threadcrew.domain.task.waits import Awaited

_MOST_UNREAD = 100
_MOST_INTERRUPTIONS = 10

# The execution and the sweeper


def advance(task: Task, now: float, limits: Limits) -> Change:
    """Acts on whatever has happened by now: a result, a lapsed lease or approval, or too long without progress."""
    settled = approvals.expire(task, now).then(lambda task: _settle_attempt(task, now, limits))
    settled = settled.then(lambda task: steering.reconsider(task, now))
    return settled.then(lambda task: outages.tell(task, now)).then(lambda task: remind(task, now, limits))


def to_function(task: Task, now: float, limits: Limits) -> Change:
    """Dispatches an attempt: to the platform worker if something has to be fetched, or else to the model function."""
    number = task.attempts + 1
    attempt = Attempt(number, lease_until=now + 2 * limits.lease_s)  # the worker may have to start cold
    return change(
        task.replace(attempt=attempt, attempts=number, dispatched_at=now),
        Audit("gathering" if task.needs else "dispatched", bot=task.bot, attempt=number),
        (Gather if task.needs and not task.needs.transcripts else Dispatch)(task.id, number),
    )


class StepReady(NamedTuple):
    """The task's next step may be dispatched. The caller decides where it goes, since that takes other records."""

    task: Task


def wait(task: Task, token: str, now: float, limits: Limits, timeout_s: int = 0) -> Change | StepReady:
    """Stores the token of an execution that starts to wait, or wakes it at once if there is news already.

    The execution fixes `timeout_s` before it knows the task, so it is also woken if it would miss a reminder.
    """
    task, move = task.replace(is_direct=False), next_move(task, now, limits)
    has_result = task.state is State.RUNNING and task.attempt and task.attempt.result
    if has_result or move.move not in ("turn", "step", "await") or move.wait_s < timeout_s:
        return change(task, Wake(token))
    task = task.replace(token=token)
    if move.move != "step":
        return change(task)
    return pause_at_budget(task, limits) or StepReady(task)


def pause_at_budget(task: Task, limits: Limits) -> Change | None:
    """Pauses the task if its next attempt would exceed a budget. Otherwise it returns None."""
    if (spent := _budget_spent(task, limits)) is None:
        return None
    asked = phrase("question.budget", task=task.id, reason=spent)
    return basic_rules.pause(task, spent, Question("budget", f"r{task.run}", asked))


def recover(task: Task, now: float, limits: Limits) -> Change:
    """Gives an overdue task a new run. Our own delay does not count towards its reminders."""
    if task.wait:
        return waiting.end_if_due(task, now)
    if task.due_at is None or task.due_at > now:
        return change(task)
    excused = task.replace(progress_at=min(task.progress_at + now - task.due_at, max(task.progress_at, now)))
    advanced = change(excused, Audit("recovered")).then(lambda task: advance(task, now, limits))
    return advanced.then(host_steps.wake_host).then(basic_rules.restart)


def resume(task: Task, now: float, limits: Limits) -> Change:
    """Restarts a task after the whole stack was down. A host may have worked on, and gets time to report."""
    if task.due_at is None or task.wait:
        return waiting.end_if_due(task, now)
    due = task.replace(due_at=min(task.due_at, now))
    return _after_outage(due, now, limits).then(lambda task: recover(task, now, limits))


def _after_outage(task: Task, now: float, limits: Limits) -> Change:
    """Retries an interrupted attempt, as no failure, unless it has acted or may be causing the interruptions."""
    attempt = task.attempt
    if attempt is None or attempt.result or attempt.peer:
        return change(task)
    if attempt.placement:
        return change(task.attempted(lease_until=max(attempt.lease_until, now + limits.host_lease_s)))
    if (task.tooling and task.tooling.acted) or task.interruptions >= _MOST_INTERRUPTIONS:
        return change(task.attempted(lease_until=now))
    retried = Audit("retried", bot=task.bot, attempt=attempt.number, reason="reason.worker_lost")
    return change(task.replace(attempt=None, interruptions=task.interruptions + 1), retried)


# Workers


def holds(task: Task, number: int) -> bool:
    """Whether attempt `number` is still wanted. It is during a pause: its result is kept for `continue`."""
    return bool(task.unfinished and task.attempt and task.attempt.number == number and not task.attempt.result)


def claim(task: Task, number: int, now: float, limits: Limits) -> Change:
    if task.attempt and task.attempt.claimed:
        return change(task)
    return renew(task, number, now, limits)


def renew(task: Task, number: int, now: float, limits: Limits) -> Change:
    if not holds(task, number):
        return change(task)
    renewed = task.attempted(lease_until=now + limits.lease_s, claimed=True)
    return direct.hand_on(renewed) if task.active and direct.is_slow(task, now, limits) else change(renewed)


def transcribe(task: Task, number: int, transcript: Transcript, *, acts: bool) -> Change:
    """Stores a step's transcript. A tool that may write is called only after this has committed with `acts`."""
    if not holds(task, number):
        return change(task)
    tooling = task.tooling or Tooling()
    noted = task.replace(tooling=tooling.replace(acted=tooling.acted or acts, saves=tooling.saves + 1))
    return change(noted, transcript, *([Audit("acted", bot=task.bot, attempt=number)] if acts else []))


def note_unread(task: Task, files: Sequence[Unread]) -> Change:
    """Records the files that a step on a host or at a peer could not read, for the notes under its answer."""
    return change(task.replace(missing=tuple(dict.fromkeys((*task.missing, *files)))[:_MOST_UNREAD]))


def note_opened(task: Task, file: File) -> Change:
    """Gives a step that runs elsewhere an earlier file of its conversation."""
    if file.id in (each.id for each in task.files):
        return change(task)
    return change(task.replace(files=(*task.files, file), opened=(*task.opened, file.id)))


def finish(task: Task, number: int, result: Result, now: float) -> Change:
    if not holds(task, number):
        return change(task)
    return basic_rules.returned(task, result if task.draft else bounded(result), now).then(direct.hand_on)


def room_opened(task: Task, room: Address | None, now: float) -> Change:
    """Moves a task into its new task room. With no room, the crew works in the conversation that asked."""
    if not (task.opening_room and task.unfinished and task.plan):
        return change(task)
    note = phrase("room.opened" if room else "room.impossible", topic=task.plan.topic)
    opened = task.replace(opening_room=False, workplace=room, progress_at=now, reminders=0)
    return change(opened, Audit("task_room_opened" if room else "no_task_room"), Notice(note)).then(basic_rules.wake)


def occupies(task: Task, room: Address) -> bool:
    """Whether deleting this task room would take anything from the task."""
    is_there = room in (task.workplace, task.address, task.address.replace(thread=""))
    return is_there and task.unfinished and not (task.question and task.question.kind == "delete_room")


def _settle_attempt(task: Task, now: float, limits: Limits) -> Change:
    outcome = attempt_end.outcome(task.attempt, now) if task.state is State.RUNNING and task.attempt else None
    if outcome and task.placement:
        return host_steps.settle(task, outcome, now, limits)
    if outcome and task.attempt and task.attempt.peer:
        return outgoing_calls.settle(task, outcome, now, limits)
    if isinstance(outcome, Phrase):
        return attempt_end.fail(task, outcome, now, limits)
    if outcome is None:
        return change(task)
    if task.needs and outcome.peer:  # its files have been fetched
        return remote_steps.take(task.replace(needs=None), outcome, now, limits)
    return _within_the_step(task, outcome, now, limits) or attempt_end.accept(task, outcome, now, limits)


def _within_the_step(task: Task, result: Result, now: float, limits: Limits) -> Change | None:
    """Acts on a decision that ends an attempt but not its step. No function runs while the step waits."""
    match result.decision:
        case NeedApproval(approval):
            between = task.replace(attempt=None, failures=0, outage=None)
            return approvals.request_for_calls(between, approval, now, limits)
        case AskPerson() as asked:
            return steering.ask(task, asked, now)
        case NeedConnection() as need:  # the next dispatch asks for it
            return change(personal.needing(steering.going_on(task, now), need))
        case Awaited() as awaited:
            return change(waiting.asking(steering.going_on(task, now), awaited))
        case Reauthorized(author, objection):
            known = steering.going_on(task, now).replace(author=author, needs=None)
            return user_actions.cut_off(known, objection) if objection else change(known)
    return None


def remind(task: Task, now: float, limits: Limits) -> Change:
    if task.active and (caller := task.caller) and caller.word_at <= now:  # `served_calls.news` tells the caller
        task = task.replace(caller=caller.replace(word_at=now + caller.word_every_s))
    spent, total = reminders_due(task, now, limits), len(reminder_times(task, limits))
    if not task.active or spent <= min(task.reminders, total):
        return change(task)
    if steering.waits_on_its_task(task):
        return change(task.replace(progress_at=now, reminders=0))
    why = _delay(task)
    if spent > total:
        return basic_rules.pause(task, why)
    if open_call(task) and absences.shown(task):  # the thread already knows why it waits, and for how long
        return change(task.replace(reminders=spent))
    return change(
        task.replace(reminders=spent),
        Audit("reminded", reason=why.key),
        Notice(phrase("task.reminder", task=task.id, count=spent, total=total, reason=why)),
    )


def _delay(task: Task) -> Phrase:
    if placement := task.placement:
        keys = {Stage.QUEUED: "reason.host_busy", Stage.RUNNING: "reason.host_slow"}
        return phrase(keys.get(placement.stage, "reason.host_away"), bot=task.bot, host=placement.host)
    if call := open_call(task):
        return phrase("reason.peer_slow", bot=task.bot, peer=call.peer)
    if task.outage and task.reason:
        return task.reason
    key = "reason.busy" if task.state is State.WAITING else "reason.no_room_yet" if task.opening_room else "reason.slow"
    return phrase(key, bot=task.bot)


def _budget_spent(task: Task, limits: Limits) -> Phrase | None:
    """Returns the budget that the next attempt would exceed. A hand-over or a fetch from a peer calls no model."""
    if task.current.role is Role.HANDOVER or (task.needs and task.needs.from_peer):
        return None
    working = task.current.role is Role.WORK
    for name, used, limit in (
        ("tokens", task.tokens, limits.task_tokens),
        ("steps", task.step if working else 0, limits.task_steps),
        ("rounds", task.current.round - 1, limits.task_rounds),
    ):
        if used >= limit * task.budgets:
            return phrase(f"reason.budget_{name}", limit=limit * task.budgets)
    return None
