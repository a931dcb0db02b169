"""The notice of a paused task, and the buttons with which people go on from it."""

from threadcrew.domain.messages.posts import Button, Notice
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task.task import State, Task


def buttons(task: Task) -> tuple[Button, ...]:
    """Returns Continue and Stop, or for a task that is paused at its budget, the buttons of that question."""
    if task.question:
        return task.question.buttons(task.id)
    return tuple(Button(phrase(f"button.{verb}"), f"{verb}:{task.id}") for verb in ("continue", "stop"))


def opening(task: Task) -> Notice:
    words = phrase("task.paused", task=task.id, reason=task.reason or "")
    return Notice(words, _slot(task), buttons(task), kind="paused")


def closing(before: Task | None, after: Task) -> list[Notice]:
    """Takes the buttons from the notice of a pause that is over, and says how it has ended."""
    if before is None or before.state is not State.PAUSED or before.question:
        return []
    if (after.state, after.pauses) == (before.state, before.pauses):
        return []
    sequel = "stopped" if after.state is State.STOPPED else "again" if after.state is State.PAUSED else "continued"
    words = phrase(f"task.paused_then_{sequel}", task=before.id, reason=before.reason or "")
    return [Notice(words, _slot(before), only_edits=True)]


def _slot(task: Task) -> str:
    return f"paused-{task.pauses}"
