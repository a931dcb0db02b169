"""The rules that begin and end a step's wait."""

from typing import Any

from threadcrew.domain.audit import Audit
from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task import basic_rules, steering
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.placements import Tooling
from threadcrew.domain.task.questions import Question, slot
from threadcrew.domain.task.task import Needs, State, Task
from threadcrew.domain.task.waits import Awaited, Ending, Wait
from threadcrew.domain.triggers.trigger import Messages, Trigger


def begin(task: Task, wait: Wait, question: Question) -> Change:
    """Has a task wait between two attempts. The question tells its conversation what for."""
    return basic_rules.ask(with_wait(task, wait), question)


def end(task: Task, closing: Phrase, now: float, actor: str | None = None) -> Change:
    """Lets the step go on, and replaces the question's post with `closing`."""
    question = task.question
    assert question
    going = basic_rules.progressed(with_wait(task, None), now)
    going = going.replace(state=State.RUNNING, question=None, sent_back=task.sent_back, draft=task.draft)
    closed = Notice(closing, slot(question.digest), kind=question.kind)
    return change(going, Audit("wait_ended", actor, reason=closing.key), closed).then(basic_rules.restart)


def end_if_due(task: Task, now: float) -> Change:
    return end(task, task.wait.closing, now) if task.wait and task.wait.until <= now else change(task)


def with_wait(task: Task, wait: Wait | None) -> Task:
    return task.replace(features=task.features.replace(wait=wait))


# The waits that bots ask for


def can_wait(task: Task) -> bool:
    """A step that may ask may also wait, except for a guest, and through `/mcp`, whose call a wait would outlast."""
    return steering.can_ask(task) and not (task.author.via_agent or task.author.home)


def waits_of(task: Task) -> tuple[Awaited, ...]:
    """The waits that the task's current step has asked for."""
    return task.tooling.waits if task.tooling else ()


def may_wait_for(task: Task, trigger: Trigger) -> bool:
    """A task may wait only for its room's webhook and AWS triggers: a post's thread may have fewer readers."""
    return trigger.address.room_key == task.address.room_key and not isinstance(trigger.source, Messages)


def asking(task: Task, awaited: Awaited) -> Task:
    """Notes what the step wants to wait for. Events reach it from this commit on, and the next dispatch begins it."""
    tooling, waits = task.tooling or Tooling(), task.features.waits
    features = task.features.replace(waits=waits.replace(made=waits.made + 1))
    return task.replace(tooling=tooling.replace(waits=(*tooling.waits, awaited)), features=features)


def begin_awaited(task: Task, until: Phrase) -> Change:
    """Begins the wait. Whenever it ends, the author's rights are looked up before the step goes on."""
    awaited = task.awaited
    assert awaited
    about = phrase(f"wait.{awaited.kind}", until=until, **_names(awaited))
    key = "wait.open_filtered" if awaited.filter else f"wait.open_{awaited.kind}"
    words = _after_its_words(task, phrase(key, task=task.id, about=about, filter=awaited.filter))
    question = Question("wait", f"w{task.run}", words, mention=awaited.person)
    closing = phrase("wait.time_has_come" if awaited.kind == "time" else "wait.deadline", task=task.id, until=until)
    wait = Wait(awaited.until, _after_its_words(task, closing), about=about)
    return begin(_with_awaited(task, stage="begun", was_posted=True).replace(needs=Needs(author=True)), wait, question)


def wake(task: Task, ending: Ending, now: float, actor: str | None = None) -> Change:
    """Ends a wait before its deadline. A task that is not waiting just now finds the ending at its next dispatch."""
    task = _with_awaited(task, ending=ending)
    return end(task, _closing(task, ending), now, actor) if task.wait else change(task)


def wake_at_next_sweep(task: Task, ending: Ending, now: float, _actor: str | None = None) -> Change:
    """Like `wake`, but writes only the task."""
    wait = task.wait and task.wait.replace(until=now, closing=_closing(task, ending))
    return change(with_wait(_with_awaited(task, ending=ending), wait))


def concluded(task: Task, ending: Ending, now: float) -> Task:
    features = task.features.replace(waits=task.features.waits.replace(ended_at=now))
    return _with_awaited(task, stage="over", ending=ending).replace(features=features)


def called_off(task: Task) -> Task:
    """Takes a task out of its wait, as for a pause. Its next dispatch begins the wait again."""
    return _with_awaited(with_wait(task, None), stage="asked").replace(question=None)


def _with_awaited(task: Task, **changes: Any) -> Task:
    assert task.tooling
    *earlier, awaited = task.tooling.waits
    return task.replace(tooling=task.tooling.replace(waits=(*earlier, awaited.replace(**changes))))


def _closing(task: Task, ending: Ending) -> Phrase:
    assert task.awaited
    return _after_its_words(task, phrase(f"wait.by_{ending.how}", task=task.id, **_names(task.awaited)))


def _after_its_words(task: Task, rest: Phrase) -> Phrase:
    say = task.awaited.say if task.awaited else ""
    return phrase("wait.says", bot=task.bot, say=say, rest=rest) if say else rest


def _names(awaited: Awaited) -> dict[str, str]:
    return {"person": awaited.person.name if awaited.person else "", "trigger": awaited.trigger}
