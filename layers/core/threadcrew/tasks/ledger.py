"""Audit events and usage that are stored outside a task's transactions. A failed write never fails the work."""

from threadcrew.deployment import Deployment
from threadcrew.domain import caps
from threadcrew.domain.audit import Audit, AuditEvent
from threadcrew.domain.phrases import Phrase
from threadcrew.domain.task.task import Task
from threadcrew.domain.usage import Payer, Spend, month_of
from threadcrew.log import log, log_audit


def note(deployment: Deployment, task: Task, audit: Audit) -> None:
    """Stores an audit event that comes with no change to its task."""
    event = AuditEvent.of(audit, task, deployment.clock())
    log_audit(event)
    try:
        batch = deployment.store.batch(event.at)
        batch.add_audit([event])
        batch.commit()
    except Exception:
        log.exception("audit event not stored", task=task.id)


def add_usage(deployment: Deployment, payer: Payer, spend: Spend, at: float) -> None:
    """Adds to the month's usage outside any transaction, since all conversations share those counters."""
    try:
        deployment.store.usage.charge(payer, spend, at)
    except Exception:
        log.exception("usage not stored", bot=payer.bot)


def payer(task: Task) -> Payer:
    peer = task.caller.peer if task.caller else None
    guest = task.author.id if task.author.home else None
    return Payer(task.bot, f"{task.address.platform}:{task.author.id}", task.scope.room, peer, guest)


def caps_of(deployment: Deployment, payer: Payer) -> list[caps.Cap]:
    """The configured caps, and before them a guest's budget."""
    room = deployment.store.rooms.get(payer.room) if payer.guest else None
    loan = room.loan_to(payer.guest) if room and payer.guest else None
    return [*([caps.of_guest(loan.monthly_dollars)] if loan else []), *caps.caps_of(payer, deployment.settings.limits)]


def reached_cap(deployment: Deployment, payer: Payer, *, with_pending: bool = False) -> Phrase | None:
    """Returns the spending cap that the payer has reached, if any."""
    for cap in caps_of(deployment, payer):
        spent = _spent(deployment, cap.subject, payer)
        if why := cap.objection(spent if with_pending else spent.settled, payer):
            return why
    return None


def _spent(deployment: Deployment, subject: caps.Subject, payer: Payer) -> Spend:
    store, now = deployment.store, deployment.clock()
    match subject:
        case "monthly":
            return store.usage.of_month(month_of(now))
        case "bot":
            return store.usage.of_bot(payer.bot, month_of(now))
        case "room":
            return store.usage.of_room(payer.room, month_of(now))
        case "guest":
            return store.usage.of_guest(payer, month_of(now))
        case "person":
            return store.usage.of_day(store.people.get(payer.person).identities, now)
