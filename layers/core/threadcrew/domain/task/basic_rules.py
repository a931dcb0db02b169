"""The basic transitions of a task, which the other rules combine."""

from typing import Literal

from threadcrew.domain.audit import Audit
from threadcrew.domain.messages.posts import Button, Notice, OpenRoom
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task import pauses
from threadcrew.domain.task.attempt_results import Result
from threadcrew.domain.task.effects import Change, NotifyHost, Start, Wake, change
from threadcrew.domain.task.plans import Role, Step
from threadcrew.domain.task.questions import Question
from threadcrew.domain.task.task import State, Task


def progressed(task: Task, now: float) -> Task:
    task = task.replace(failures=0, retry_at=0, outage=None, misconfiguration=None, reason=None)
    return task.replace(progress_at=now, reminders=0, sent_back=None, draft=None)


def take_turn(task: Task, now: float) -> Change:
    return change(progressed(task, now).replace(state=State.RUNNING), Audit("started")).then(wake)


def held_back(task: Task) -> Task:
    """Keeps a person's request from hosts, peers and a room of its own until it is known to be for now."""
    return task.replace(may_be_for_later=True)


def begin(task: Task) -> Change:
    """Lets a task's first step go ahead. A plan that wants a room opens that first."""
    task, plan = task.replace(may_be_for_later=False), task.plan
    if not (plan and plan.wants_room):
        return change(task)
    room = OpenRoom(plan.topic, task.author.id, task.scope.replace(only=plan.crew))
    return change(task.replace(opening_room=True), room)


def returned(task: Task, result: Result, now: float) -> Change:
    finished = task.attempted(result=result).replace(tokens=task.tokens + result.tokens)
    audit = Audit("returned", bot=task.bot, seconds=round(now - task.dispatched_at, 3))
    is_words = result.text and not (result.decision or result.error)
    is_answer = is_words and task.current.role is Role.ANSWER
    return change(finished, audit).then(lambda task: wake(task, "finish" if is_answer else "accept"))


def proceed(task: Task) -> Change:
    """Moves on after a step: to the next one, to a report on a proposal or on several steps, or to the end."""
    if task.step < len(task.steps):
        return change(task)
    is_proposal = task.plan is not None and task.plan.kind == "proposal"
    if (len(task.working_steps) > 1 or is_proposal) and task.current.role is not Role.REPORT:
        return change(task.replace(steps=(*task.steps, Step(CONCIERGE, Role.REPORT))))
    return change(task.replace(state=State.DONE))


def with_called_bot(task: Task, bot: str) -> Task:
    """Adds, as the next step, the bot that the last result called for."""
    caller = task.steps[task.step - 1]
    called = Step(bot, Role.WORK, round=caller.round, reports_to=caller.bot, called_by=caller.bot)
    return task.replace(steps=(*task.steps[: task.step], called, *task.steps[task.step :]))


def ask(task: Task, question: Question) -> Change:
    """Puts a question to the author. Until it is answered, the task holds no turn, execution or due time."""
    asking = task.replace(state=State.UNCONFIRMED, question=question, queues=False)
    audit = (
        Audit("planned", reason=question.digest) if question.kind == "plan" else Audit("asked", reason=question.kind)
    )
    return change(asking, audit).then(wake)


def pause(task: Task, reason: Phrase, question: Question | None = None) -> Change:
    if task.caller:  # nobody here would say `continue`, so it is the caller's task that pauses
        return refuse_call(task, reason)
    task = task.replace(state=State.PAUSED, reason=reason, question=question, pauses=task.pauses + 1)
    paused = change(task, Audit("paused", reason=reason.key))
    if question is None:
        paused = paused.then(lambda task: change(task, pauses.opening(task)))
    return paused.then(wake)


def pause_after_acting(task: Task, why: Phrase) -> Change:
    return pause(task, phrase("reason.may_have_acted", bot=task.bot, reason=why))


def refuse(task: Task, why: Phrase, remedies: tuple[Button, ...] = ()) -> Change:
    refused = task.replace(state=State.REFUSED, reason=why)
    return change(refused, Audit("refused", reason=why.key), Notice(why, buttons=remedies))


def refuse_call(task: Task, why: Phrase) -> Change:
    """Ends a call from a peer without a result."""
    ended = task.replace(state=State.REFUSED, reason=why, attempt=None, tooling=None, draft=None)
    return change(ended, Audit("refused", reason=why.key), *notify_host(task).effects).then(wake)


def wake(task: Task, move: Literal["accept", "finish"] = "accept") -> Change:
    return change(task.replace(token=None), Wake(task.token, move)) if task.token else change(task)


def notify_host(task: Task) -> Change:
    connection = task.placement and task.placement.connection
    return change(task, NotifyHost(connection)) if connection else change(task)


def restart(task: Task) -> Change:
    """Starts a new run. The old execution, if it still waits, is woken to find itself stale and exit."""
    if not task.active:
        return wake(task)
    return change(task.replace(run=task.run + 1, is_direct=False), Start(task.id, task.run + 1)).then(wake)


def may_pass_on(task: Task, most_hops: int) -> bool:
    """Only a plain answer can go to another bot. A chain's step and a peer's call are for the bot that they name."""
    is_plain = task.current.role is Role.ANSWER and task.caller is None
    return is_plain and task.features.hand_overs.allows(task.bot, most_hops)
