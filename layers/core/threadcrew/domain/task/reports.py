"""A report's post. A result that the conversation already shows is pointed to, and not posted again."""

from threadcrew.domain.builds.project import SHOWN_DIGEST, project_of
from threadcrew.domain.messages.message import Citation
from threadcrew.domain.messages.posts import Answer, Section
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task.attempt_results import Report
from threadcrew.domain.task.task import Task


def sections(report: Report) -> tuple[Section, ...]:
    """Returns the report's parts in full, each under its heading."""
    if not any(report.parts[1:]):  # its model has kept to no form
        return (Section(report.parts[0]),)
    return tuple(Section(text, phrase(f"report.part_{n}")) for n, text in enumerate(report.parts, 1) if text)


def post(task: Task, report: Report, notes: tuple[Phrase, ...]) -> Answer:
    """Returns a report's post. A report that may be built from also shows its id and digest."""
    shown, plan = (*_shown_once(report), *(Section("", note) for note in notes)), task.plan
    if plan and (plan.for_software or plan.revises or plan.kind == "proposal"):
        key = "build.can_begin" if plan.for_software else "build.report_is"
        shown += (Section("", phrase(key, task=task.id, digest=report.digest[:SHOWN_DIGEST])),)
    answer = Answer(CONCIERGE, shown, mention=task.author, cites=Citation(project_of(task), report.digest))
    taken = report.taken
    return answer.replace(files=taken.files, sources=taken.sources) if taken and not taken.line else answer


def _shown_once(report: Report) -> tuple[Section, ...]:
    if (taken := report.taken) is None:
        return sections(report)
    result, *rest = sections(report)
    if taken.line:
        above = phrase("report.taken_above", heading=phrase("report.part_1"), bot=taken.bot, step=taken.index + 1)
        return Section(report.parts[0][taken.length :].lstrip(), above), *rest
    whose = Section("", phrase("report.taken_from", bot=taken.bot, step=taken.index + 1))
    return result, whose, *([Section("", phrase("note.cut_off"))] if taken.cut_off else []), *rest
