"""What people do to a task: stop it, continue it, and answer its question."""

from typing import assert_never

from threadcrew.domain.audit import SYSTEM, Audit
from threadcrew.domain.builds import build_rounds
from threadcrew.domain.builds.project import contract_of
from threadcrew.domain.connections import personal
from threadcrew.domain.federation import clearance, outgoing_calls
from threadcrew.domain.hosts.host import host_of
from threadcrew.domain.messages.message import Author
from threadcrew.domain.messages.posts import CloseRoom, Notice
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import Limits
from threadcrew.domain.task import attempt_end, basic_rules
from threadcrew.domain.task.attempt_results import AskPerson, HandOver, PassOn, Result
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.intents import new_bot_of
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.questions import Question
from threadcrew.domain.task.task import State, Task
from threadcrew.domain.task.waits import Awaited


def with_current_roles(task: Task, by: Author) -> Task:
    """Gives a task its author's current roles when they act on it. An owner who acts on it lends it none."""
    if by.id != task.author.id or not by.roles:
        return task
    return task.replace(author=by.replace(time_zone=by.time_zone or task.author.time_zone))  # a button brings no zone


def stop(task: Task, by: Author, now: float, limits: Limits) -> Change:
    """Stops a task. An answer that was stored before the stop is still posted, but a decision is dropped."""
    result = attempt_end.outcome(task.attempt, now) if task.unfinished and task.attempt else None
    if task.unfinished and task.draft and not isinstance(result, Result):
        result = task.draft
    is_work = task.current.role in (Role.ANSWER, Role.WORK)
    kept = change(task)
    if is_work and isinstance(result, Result) and _is_for_people(result):
        kept = attempt_end.accept(task, result.replace(decision=None), now, limits)
    elif task.unfinished and contract_of(task):
        kept = build_rounds.before_a_stop(task, result if isinstance(result, Result) else None, now)
    return kept.then(lambda task: _stop(task, by))


def _is_for_people(result: Result) -> bool:
    """Whether a result has something to post. A host's agent may write before it asks, waits or passes on."""
    if isinstance(result.decision, AskPerson | Awaited | HandOver):
        return bool(result.text or result.files)
    return isinstance(result.decision, PassOn | None)


def cut_off(task: Task, why: Phrase) -> Change:
    """Stops a task with a notice, as when its author has lost access. Not even a finished result is posted."""
    if not task.unfinished:
        return change(task)
    told = change(task.replace(reason=why), Notice(phrase("task.cut_off", task=task.id, reason=why)))
    return told.then(lambda task: _stop(task, Author(SYSTEM, SYSTEM), why.key))


def withdraw(task: Task) -> Change:
    """Stops a task whose request was deleted. Not even a finished result is posted."""
    return _stop(task, Author(SYSTEM, SYSTEM), "message_deleted")


def resume(task: Task, by: Author, now: float) -> Change:
    if task.state is not State.PAUSED:
        return change(task)
    attempt = task.attempt
    if attempt and isinstance(attempt_end.outcome(attempt, now), Phrase):
        attempt = None  # it failed during the pause, and costs the fresh start nothing
    if attempt and attempt.placement and not attempt.claimed:
        attempt = None  # the pause took it out of the mailbox
    if attempt and attempt.peer and not attempt.result:
        attempt = None  # the next asks the peer what has become of its call
    task = personal.directed_by(task, by)
    resumed = _reactivated(task, now).replace(attempt=attempt, sent_back=task.sent_back, draft=task.draft)
    return change(resumed, Audit("continued", actor=by.id)).then(basic_rules.restart)


def agree(task: Task, by: Author, now: float) -> Change:
    question = task.question
    if question is None or (agreed := _agreed(task, question, now)) is None:
        return change(task)
    confirmed = Audit("confirmed", actor=by.id, reason=f"{question.kind}:{question.digest}")
    return change(agreed.task, confirmed, *agreed.effects).then(basic_rules.restart)


def decline(task: Task, by: Author, now: float) -> Change:
    """Handles a no. It ends the task, unless the question was about adding a bot or sending files."""
    if task.question is None:
        return change(task)
    if task.question.kind not in ("next_bot", "files"):
        return _stop(task, by)
    task = clearance.answered(task, is_yes=False) if task.question.kind == "files" else task
    declined = change(_reactivated(task, now).replace(sent_back=task.sent_back), Audit("declined", actor=by.id))
    return declined.then(basic_rules.proceed).then(basic_rules.restart)


def tell_drafter(task: Task, by: Author, words: str, now: float) -> Change:
    """Runs the drafting step again, with the author's change or their answer to its question."""
    question = task.question
    if question is None or not (question.can_be_changed or question.kind == "planner"):
        return change(task)
    if question.can_be_changed:
        told = task.replace(edit=words)
    else:
        told = task.replace(exchange=(*task.exchange, (question.subject, words)))
    told = personal.directed_by(told, by)
    return change(_reactivated(told, now), Audit("change_asked", actor=by.id)).then(basic_rules.restart)


def _agreed(task: Task, question: Question, now: float) -> Change | None:
    """What a yes does. None if the question takes no yes, or the task lacks what it was about."""
    going, intent = _reactivated(task, now), task.intent
    match question.kind:
        case "plan":
            confirmed = going.replace(confirmed_at=now, step=0)
            return basic_rules.begin(confirmed.replace(steps=task.plan.steps)) if task.plan else None
        case "design" | "revision" | "delete_bot" | "schedule" | "trigger" | "contract":
            if intent is None or intent.kind != question.kind:
                return None
            bound = going.replace(steps=intent.steps, step=0, confirmed_at=now)
            return basic_rules.proceed(bound.replace(files=(), missing=()) if new_bot_of(bound) else bound)
        case "next_bot":
            return change(basic_rules.with_called_bot(going, question.subject))
        case "files":
            return change(clearance.answered(going, is_yes=True).replace(sent_back=task.sent_back))
        case "budget":
            return change(going.replace(budgets=task.budgets + 1, draft=task.draft))
        case "delete_room":
            return change(going.replace(state=State.DONE), CloseRoom(task.address))
        case "planner" | "approval" | "step" | "connect" | "share" | "wait":
            return None
        case _:
            assert_never(question.kind)


def _reactivated(task: Task, now: float) -> Task:
    task = basic_rules.progressed(task, now).replace(state=State.WAITING, question=None)
    return task if task.needs_turn else task.replace(state=State.RUNNING)


def _stop(task: Task, by: Author, reason: str | None = None) -> Change:
    if not task.unfinished:
        return change(task)
    told = basic_rules.notify_host(task).effects
    if host_of(task) and task.placement and not task.placement.can_cancel:
        told += (Notice(phrase("host.cannot_cancel", bot=task.bot, host=task.placement.host)),)
    stopped = task.replace(state=State.STOPPED, attempt=None, tooling=None, question=None, draft=None)
    audit = Audit("stopped", actor=by.id, reason=reason)
    return change(stopped, audit, *told).then(outgoing_calls.hang_up).then(basic_rules.wake)
