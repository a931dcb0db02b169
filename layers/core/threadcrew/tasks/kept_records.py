"""Writes the records that a rule keeps beside its task: steps, reports, builds, transcripts and memories."""

from typing import assert_never

from threadcrew.domain.bots.bot import Forget, Memory
from threadcrew.domain.builds.project import Project, Version, project_of
from threadcrew.domain.task.attempt_results import Personalise, Report, Spoken
from threadcrew.domain.task.effects import Kept
from threadcrew.domain.task.task import FinishedStep, Task
from threadcrew.domain.task.transcripts import Transcript
from threadcrew.store import Batch, Store


def write(store: Store, batch: Batch, before: Task | None, task: Task, kept: Kept) -> None:
    match kept:
        case FinishedStep():
            batch.add_step(task.id, kept)
        case Report():
            batch.put_report(task.id, kept)
            batch.put_project(_project(store, task).replace(report=task.id, digest=kept.digest))
            _mark_as_outcome(store, batch, task, kept)
        case Version():
            batch.add_version(kept)
            batch.put_project(_project(store, task).replace(delivered=kept.number))
        case Personalise(preferences):
            batch.put_preferences(task.address.platform, task.author.id, preferences)
        case Spoken():
            _add_to_history(store, batch, task, kept)
        case Transcript():
            batch.put_transcript(task.id, task.step, kept)
        case Memory():
            if before is None or _has_its_bot(store, before.bot, kept):
                batch.put_memory(kept)
        case Forget(memory):
            batch.delete_memory(memory)
        case _:
            assert_never(kept)


def _project(store: Store, task: Task) -> Project:
    return store.projects.get(project_of(task)) or Project(project_of(task), task.author, "", "")


def _mark_as_outcome(store: Store, batch: Batch, task: Task, report: Report) -> None:
    """Lets later chains see the result that a report points to. Writing the summary makes a deletion conflict."""
    if not (report.taken and report.taken.line):
        return
    summary = store.history.summary(task.address)
    if line := store.history.line(task.address, report.taken.line):
        batch.put_summary(summary)
        batch.put_line(task.address, line.replace(ends_a_chain=True))


def _add_to_history(store: Store, batch: Batch, task: Task, spoken: Spoken) -> None:
    if (line := store.history.line_of(task.address, spoken.message_id, spoken.sent_at)) and line.attachments:
        batch.put_line(task.address, line.replace(spoken=spoken.words))


def _has_its_bot(store: Store, name: str, memory: Memory) -> bool:
    """A bot that was deleted while it worked gets no new memory, nor does a later one of its name."""
    card = store.bots.card(name)
    return card is not None and card.id == memory.bot
