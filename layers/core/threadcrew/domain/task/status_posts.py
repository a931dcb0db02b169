"""Derives a task's reaction, checklist and question from its state."""

from collections.abc import Iterator

from threadcrew.domain.messages.posts import Answer, Echo, Notice, Reaction, Retraction, Status
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task import absences, pauses, receipts
from threadcrew.domain.task.effects import Effect, Elsewhere
from threadcrew.domain.task.questions import Fate
from threadcrew.domain.task.task import State, Task


def with_updates(before: Task | None, after: Task, effects: list[Effect]) -> list[Effect]:
    """Adds the status updates that a change calls for, before and after the rule's own effects."""
    if after.is_quiet:
        return effects
    before = None if before and before.is_quiet else before
    first: list[Effect] = [effect for effect in effects if isinstance(effect, Echo)]
    effects = [effect for effect in effects if not isinstance(effect, Echo)]
    if before:
        first += (*_retractions(before, after, effects), *_wait_at_peer(before, after))
        first += absences.closing(before, after)
    last: list[Effect] = []
    old, new = before and before.open_question, after.open_question
    closing = [old.closing(_fate(after, old.can_be_changed))] if old and old != new else []
    first += {notice.slot: notice for notice in (*closing, *receipts.updates(before, after))}.values()
    first += pauses.closing(before, after)
    is_opening = not (after.is_chain or (before and before.has_checklist))  # it goes above the streamed answer
    (first if is_opening else last).extend(_checklist(before, after))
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


def _checklist(before: Task | None, after: Task) -> list[Effect]:
    """A chain whose request turns out to be for later runs no steps, so its checklist is taken back."""
    if not (after.has_checklist or (before and before.is_chain and after.steps and after.current.role.drafts)):
        return []
    from threadcrew.domain.task import checklists  # a plain answer's cold start does without it

    if before and not after.has_checklist:
        return [Elsewhere(before.address, Retraction(checklists.of(before).slot or ""))]
    post = checklists.of(after)
    return [] if before and before.has_checklist and checklists.of(before) == post else [post]


def _wait_at_peer(before: Task, after: Task) -> list[Notice]:
    """Keeps one post up to date on whether the call waits for an approval at the peer."""
    old, new = (task.call if task.call and task.call.awaits_approval else None for task in (before, after))
    if (call := new or old) is None or (old and new):
        return []
    key = "call.awaits_approval" if new else "call.awaited_approval"
    return [Notice(phrase(key, bot=before.bot, peer=call.peer), f"call-{call.key}")]
