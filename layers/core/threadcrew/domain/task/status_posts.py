"""Derives a task's reaction, status post and question from its state."""

from collections.abc import Iterator

from threadcrew.domain.messages.posts import Answer, Echo, Notice, Reaction, Retraction, Status
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task import pauses, receipts
from threadcrew.domain.task.effects import Effect, Elsewhere
from threadcrew.domain.task.questions import Fate
from threadcrew.domain.task.task import State, Task

_STEPS_SHOWN = 20  # the status post has to stay one message


def with_updates(before: Task | None, after: Task, effects: list[Effect]) -> list[Effect]:
    """Adds the status updates that a change calls for, before and after the rule's own effects."""
    first: list[Effect] = [effect for effect in effects if isinstance(effect, Echo)]
    effects = [effect for effect in effects if not isinstance(effect, Echo)]
    first += [*_retractions(before, after, effects), *_remote_updates(before, after)] if before else []
    last: list[Effect] = []
    old, new = before and before.open_question, after.open_question
    closing = [old.closing(_fate(after, old.can_be_changed))] if old and old != new else []
    first += {notice.slot: notice for notice in (*closing, *receipts.updates(before, after))}.values()
    first += pauses.closing(before, after)
    if (progress := _progress(after)) and progress != _progress(before):
        last.append(Notice(progress, "status"))
    if new and new != old:
        last.append(new.opening(after.id))
    (first if after.status is Status.RECEIVED else last).extend(_reactions(before, after))
    return first + effects + last


def _fate(task: Task, can_be_changed: bool) -> Fate | None:
    """Returns what became of the question that the task has just closed."""
    if task.state is State.STOPPED:
        return "cancelled"
    return "replaced" if task.edit and can_be_changed else None


def _reactions(before: Task | None, after: Task) -> Iterator[Reaction]:
    """Every message of a burst shows its task's status."""
    old = before.status if before else None
    if after.request_id and after.status is not old:
        yield Reaction(after.status, old)
    for joined in after.joined:
        shown = old if before and joined in before.joined else None
        if after.status is not shown:
            yield Reaction(after.status, shown, joined.request_id)


def _retractions(before: Task, after: Task, effects: list[Effect]) -> list[Elsewhere]:
    old, new = (task.attempt and task.attempt.stream_slot for task in (before, after))
    contents = (effect.content if isinstance(effect, Elsewhere) else effect for effect in effects)
    if not old or old == new or any(isinstance(content, Answer) and content.slot == old for content in contents):
        return []
    return [Elsewhere(before.outlet, Retraction(old))]


def _progress(task: Task | None) -> Phrase | None:
    if task is None or not task.is_chain:
        return None
    steps = task.working_steps
    start = max(min(task.step - _STEPS_SHOWN // 2, len(steps) - _STEPS_SHOWN), 0)
    lines = tuple(
        phrase(_mark(task, index), number=index + 1, bot=step.bot)
        for index, step in enumerate(steps[start : start + _STEPS_SHOWN], start)
    )
    reporting = task.state is State.RUNNING and task.step >= len(steps)
    state = phrase("progress.reporting" if reporting else f"progress.{task.state}")
    if task.state is State.PAUSED and task.reason:
        state = phrase("progress.paused", reason=task.reason)
    return phrase(
        "progress.whole", task=task.id, state=state, done=min(task.step, len(steps)), of=len(steps), steps=lines
    )


def _mark(task: Task, index: int) -> str:
    if index < task.step:
        return "progress.finished_step"
    return "progress.current_step" if index == task.step and task.state is State.RUNNING else "progress.later_step"


def _remote_updates(before: Task, after: Task) -> list[Notice]:
    """A step on a host or at a peer has one post for its progress."""
    return [*_progress_on_host(before, after), *_wait_at_peer(before, after)]


def _progress_on_host(before: Task, after: Task) -> list[Notice]:
    old, new = _activity(before, "host.working"), _activity(after, "host.working")
    words = new or _activity(before, "host.worked")
    return [Notice(words, "activity")] if words and new != old else []


def _activity(task: Task, key: str) -> Phrase | None:
    placement = task.placement
    if placement is None or not (placement.activity.actions or placement.activity.characters):
        return None
    activity = placement.activity
    counts = phrase("host.counts", actions=activity.actions, characters=activity.characters)
    doing = phrase("host.doing", doing=activity.doing) if activity.doing else ""
    return phrase(key, bot=task.bot, host=placement.host, counts=counts, doing=doing)


def _wait_at_peer(before: Task, after: Task) -> list[Notice]:
    """Keeps one post up to date on whether the call waits for an approval at the peer."""
    old, new = (task.call if task.call and task.call.awaits_approval else None for task in (before, after))
    if (call := new or old) is None or (old and new):
        return []
    key = "call.awaits_approval" if new else "call.awaited_approval"
    return [Notice(phrase(key, bot=before.bot, peer=call.peer), f"call-{call.key}")]
