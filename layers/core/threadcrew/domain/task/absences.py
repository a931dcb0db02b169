"""One post tells a thread that its step waits for a host or a peer that is away. It is edited as things change."""

from typing import TYPE_CHECKING

from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.record import Record
from threadcrew.domain.task.placements import Stage

if TYPE_CHECKING:
    from threadcrew.domain.task.task import Task


class Absence(Record, frozen=True):
    """What the thread was last told about a wait. It stays on the task after the wait."""

    of: str
    """The name of the host or the deployment that is away."""
    key: str
    """The key of the post's phrase. Empty once an unreachable deployment is known to be back."""
    attempt: int
    slot: str


def shown(task: "Task") -> Absence | None:
    """Returns the absence that the task still waits out."""
    absence, attempt = task.features.absence, task.attempt
    if not (absence and absence.key and task.active):
        return None
    if attempt is None or attempt.number != absence.attempt:
        return absence if task.knows_host_is_away else None
    is_away = attempt.placement is None or attempt.placement.stage is Stage.AWAY
    return absence if is_away and not (attempt.claimed or attempt.result) else None


def tell(task: "Task", of: str, words: Phrase) -> tuple["Task", list[Notice]]:
    """An attempt has one post, which passes to the attempt that replaces it when a burst's next message comes."""
    old = task.features.absence
    kept = old if old and (old.attempt == task.attempts or task.knows_host_is_away) else None
    absence = Absence(of, words.key, task.attempts, kept.slot if kept else f"away-{task.attempts}")
    is_told = (current := shown(task)) is not None and (current.of, current.key) == (of, words.key)
    return _with(task, absence), [] if is_told else [Notice(words, absence.slot)]


def end(task: "Task", of: str) -> "Task":
    absence = shown(task)
    return _with(task, absence.replace(key="")) if absence and absence.of == of else task


def closing(before: "Task", after: "Task") -> list[Notice]:
    """Puts the post in the past tense once the wait is over, however it has ended."""
    if (absence := shown(before)) is None or shown(after):
        return []
    return [Notice(phrase("absence.over", bot=before.bot, name=absence.of), absence.slot, only_edits=True)]


def minutes_left(task: "Task", now: float) -> int:
    assert task.attempt
    return max(round((task.attempt.lease_until - now) / 60), 1)


def _with(task: "Task", absence: Absence) -> "Task":
    return task.replace(features=task.features.replace(absence=absence))
