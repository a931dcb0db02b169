"""What is written down about a task outside its transactions. A failure here never fails the work."""

from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit, AuditEvent
from threadcrew.domain.spending import Spend, Usage, month_of
from threadcrew.domain.tasks import Task
from threadcrew.log import log, log_audit


def note(deployment: Deployment, task: Task, audit: Audit) -> None:
    """For an event that changes nothing."""
    event = AuditEvent.of(audit, task, deployment.clock())
    log_audit(event)
    try:
        batch = deployment.store.batch(event.at)
        batch.add_audit([event])
        batch.commit()
    except Exception:
        log.exception("audit event not stored", task=task.id)


def charge(deployment: Deployment, task: Task, spend: Spend) -> None:
    """For the task's current attempt. All conversations share the month's counts, so no transaction may hold them."""
    add_usage(deployment, task.bot, payer(task), spend, task.caller.peer if task.caller else None)
    note(deployment, task, Audit("charged", tokens=spend.known_tokens, dollars=spend.known_dollars))


def add_usage(deployment: Deployment, bot: str, person: str, spend: Spend, for_peer: str | None = None) -> None:
    try:
        deployment.store.charge(Usage(month_of(deployment.clock()), bot, person, spend), for_peer)
    except Exception:
        log.exception("usage not stored", bot=bot)


def payer(task: Task) -> str:
    return f"{task.address.platform}:{task.author.id}"
