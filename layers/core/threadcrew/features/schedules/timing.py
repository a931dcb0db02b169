"""Asks a model whether a request is for later, before it goes to a host or a peer, or opens a room."""

from pydantic import BaseModel

from threadcrew.agents.context import window
from threadcrew.agents.job import Job
from threadcrew.agents.models.request import Prompt
from threadcrew.agents.specialist import to_scheduler
from threadcrew.domain.phrases import Phrase
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task.attempt_results import ForNow, Result
from threadcrew.prompts import prompt
from threadcrew.prompts.texts import TEXTS

_HISTORY_CHARS = 4_000


class Timing(BaseModel):
    """Your decision."""

    is_for_later: bool


async def decide(job: Job) -> Result:
    system = prompt.system(CONCIERGE, job.message, TEXTS["scheduler"]["timing"])
    reply = await job.ask(Prompt(system, prompt.request(job.message, job.now, _history(job)), output=Timing))
    if reply.failure:
        return reply.as_result()
    if isinstance(timing := reply.parsed(Timing), Phrase):
        return Result(error=timing)
    return Result(decision=to_scheduler(job) if timing.is_for_later else ForNow())


def _history(job: Job) -> str:
    """What a follow-up may refer to. The default model gets it only where the concierge may see it anyway."""
    if job.objection(CONCIERGE):
        return ""
    return window.history_for(job.store, job.task, job.message, job.now.tzinfo, _HISTORY_CHARS).text
