"""The concierge's report on a completed chain."""

from contextlib import suppress

from pydantic_core import from_json

from threadcrew.agents import outputs
from threadcrew.agents.job import Job
from threadcrew.agents.models.request import Prompt, Reply
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task.attempt_results import Report, Result
from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.prompts import prompt
from threadcrew.prompts.fences import fenced, joined
from threadcrew.prompts.texts import TEXTS

_REQUIRED = ("result", "conflicts", "contributions")


async def write(job: Job) -> Result:
    """Write the report, retrying once if a part is missing. Failing that, post the fullest text there is."""
    reply = await _ask(job)
    if reply.failure:
        return reply.as_result()
    parts, written = _parts(reply), [_whatever_it_wrote(reply)]
    if (lacking := [name for name in _REQUIRED if not parts[name]]) and not reply.cut_off:
        why = TEXTS["report_lacks"].format(parts=", ".join(lacking))
        second = await _ask(job, joined(fenced("sent_back", written[0]), why))
        if not second.cut_off:
            parts |= {name: text for name, text in _parts(second).items() if text}
            written += [_whatever_it_wrote(second), joined(*parts.values())]
    if not all(parts[name] for name in _REQUIRED):
        parts = dict.fromkeys(parts, "") | {"result": max(written, key=len)}
    report = Report((parts["result"], parts["conflicts"], parts["contributions"], parts["next_steps"]))
    return reply.as_result().replace(text="", decision=report) if report.text else Result()


async def _ask(job: Job, sent_back: str = "") -> Reply:
    plan = job.task.plan
    system = prompt.system(CONCIERGE, job.message, TEXTS["report"], prompt.wishes(job.preferences))
    outline = plan and fenced("plan", prompt.outline(plan))
    context = job.facts, job.history().text, outline, prompt.results(job.earlier), sent_back
    return await job.ask(Prompt(system, prompt.request(job.message, job.now, *context), output=outputs.FinalReport))


def _parts(reply: Reply) -> dict[str, str]:
    """The report's parts by name. A part is empty if the reply has no text for it."""
    written = _as_json(reply)
    fields = written if isinstance(written, dict) else {}
    given = ((name, fields.get(name)) for name in outputs.FinalReport.model_fields)
    return {name: strip_protocol(text) if isinstance(text, str) else "" for name, text in given}


def _whatever_it_wrote(reply: Reply) -> str:
    """Return all of the reply's text, without the JSON around it."""
    written = _as_json(reply)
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
