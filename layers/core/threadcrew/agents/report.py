"""The concierge's report on a completed chain. Its model may name a step whose result is taken as it is."""

from contextlib import suppress
from itertools import islice

from pydantic_core import from_json

from threadcrew.agents import outputs
from threadcrew.agents.job import Job
from threadcrew.agents.models.request import Prompt, Reply
from threadcrew.domain.messages.lines import LONGEST_PAGE
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task.attempt_results import Report, Result, TakenResult
from threadcrew.domain.task.task import FinishedStep
from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.files.model_inputs import Reading
from threadcrew.prompts import prompt
from threadcrew.prompts.attachments import attachments
from threadcrew.prompts.fences import fenced, joined
from threadcrew.prompts.texts import TEXTS

_REQUIRED = ("result", "conflicts", "contributions")
_PARTS = (*_REQUIRED, "next_steps")
_REFERENCE = "result_step"


async def write(job: Job) -> Result:
    """Write the report, retrying once if a part is missing. Failing that, post the fullest text there is."""
    reply = await _ask(job)
    if reply.failure:
        return reply.as_result()
    parts, written, step = _parts(reply), [_whatever_it_wrote(reply)], _step_named(job, reply)
    if (lacking := _lacking(parts, step)) and not reply.cut_off:
        why = TEXTS["report_lacks"].format(parts=", ".join(lacking))
        second = await _ask(job, joined(fenced("sent_back", written[0]), why))
        if not second.cut_off:
            parts |= {name: text for name, text in _parts(second).items() if text}
            written += [_whatever_it_wrote(second), joined(*parts.values())]
            step = _step_named(job, second) or (None if _parts(second)["result"] else step)
    if _lacking(parts, step):
        parts = dict.fromkeys(parts, "") | {"result": max(written, key=len)}
    report = Report((parts["result"], parts["conflicts"], parts["contributions"], parts["next_steps"]))
    if step := _step_copied(job, parts["result"]) or step:
        report = _taking(job, report, step)
    return reply.as_result().replace(text="", decision=report) if report.text else Result()


async def _ask(job: Job, sent_back: str = "") -> Reply:
    plan = job.task.plan
    system = prompt.system(CONCIERGE, job.message, TEXTS["report"], prompt.wishes(job.preferences))
    outline = plan and fenced("plan", prompt.outline(plan))
    unread = attachments(Reading(unread=job.task.missing))
    context = job.facts, job.history().text, outline, prompt.results(job.earlier, numbered=True), unread, sent_back
    return await job.ask(Prompt(system, prompt.request(job.message, job.now, *context), output=outputs.FinalReport))


def _lacking(parts: dict[str, str], step: FinishedStep | None) -> list[str]:
    return [name for name in _REQUIRED if not (parts[name] or (step and name == "result"))]


def _steps_with_words(job: Job) -> list[FinishedStep]:
    """The task's own results, the last first. The report that a plan revises is no step."""
    return [step for step in reversed(job.earlier) if step.index >= 0 and step.text]


def _step_named(job: Job, reply: Reply) -> FinishedStep | None:
    number = str(_fields(reply).get(_REFERENCE))
    return next((step for step in _steps_with_words(job) if number == str(step.index + 1)), None)


def _step_copied(job: Job, result: str) -> FinishedStep | None:
    """The step whose result the model has typed out again, although it was told not to."""
    return next((step for step in _steps_with_words(job) if step.text.split() == result.split()), None)


def _taking(job: Job, report: Report, step: FinishedStep) -> Report:
    """Put a step's result into the report. Other words that the model gave as the result follow it."""
    own, conflicts, contributions, next_steps = report.parts
    result = joined(step.text, own.split() != step.text.split() and own)
    newest = islice(job.store.history.newest_first(job.task.address), LONGEST_PAGE)
    line = next((line.stamp for line in newest if line.is_answer_of(step.bot) and line.text == step.text), "")
    taken = TakenResult(step.index, step.bot, len(step.text), line, step.files, step.sources, step.cut_off)
    return Report((result, conflicts, contributions, next_steps), taken)


def _fields(reply: Reply) -> dict[str, object]:
    written = _as_json(reply)
    return written if isinstance(written, dict) else {}


def _parts(reply: Reply) -> dict[str, str]:
    """The report's parts by name. A part is empty if the reply has no text for it."""
    given = ((name, _fields(reply).get(name)) for name in _PARTS)
    return {name: strip_protocol(text) if isinstance(text, str) else "" for name, text in given}


def _whatever_it_wrote(reply: Reply) -> str:
    """Return all of the reply's text, without the JSON around it or a step's number."""
    written = _as_json(reply)
    if isinstance(written, dict):
        written.pop(_REFERENCE, None)
    return strip_protocol(reply.text or reply.arguments if written is None else "\n\n".join(_texts(written)))


def _as_json(reply: Reply) -> object:
    with suppress(ValueError):
        return from_json(reply.json, allow_partial=reply.cut_off and "trailing-strings")
    return None


def _texts(value: object, top: bool = True) -> list[str]:
    if isinstance(value, dict):
        named = ((key, text) for key, inner in value.items() for text in _texts(inner, top=False))
        return [text if top else f"{key}: {text}" for key, text in named]
    if isinstance(value, list):
        return [text for inner in value for text in _texts(inner, top=False)]
    return [] if value is None else [str(value)]
