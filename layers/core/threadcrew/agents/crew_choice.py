"""Proposes the saved crew that the concierge hands over to. It is not shown them, so a plain question reads none."""

import re

from threadcrew.agents.job import Job
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task.attempt_results import Decline, Propose
from threadcrew.tasks import saved_crews


def proposal(job: Job, name: str) -> Propose | Decline | None:
    """The author confirms the plan, because a model has chosen it.

    Another room's crew is not found, since only a platform's token shows who may see it.
    """
    crews = saved_crews.surely_visible(job.store, job.task.address, job.task.author)
    crew = crews.get(name) or next((each for each in crews.values() if _joined(each.name) == _joined(name)), None)
    if crew is None:
        return None
    reasons = saved_crews.objections(job.store, job.catalog, crew)
    return Decline(phrase("crew.lacks_bots", crew=crew.name, reasons=reasons)) if reasons else Propose(crew.plan_to_run)


def _joined(name: str) -> str:
    return re.sub(r"[-_\s]", "", name)
