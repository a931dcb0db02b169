"""Audit events. They hold ids and reason keys, never anyone's text."""

from threadcrew.domain.record import Record
from threadcrew.domain.task.task import Task

SYSTEM = "threadcrew"


class Audit(Record, frozen=True):
    """The part of an audit event that a rule supplies. The other fields come from its task."""

    event: str
    actor: str | None = None
    bot: str | None = None
    attempt: int | None = None
    reason: str | None = None
    seconds: float | None = None
    tokens: int | None = None
    dollars: float | None = None


class AuditEvent(Record, frozen=True):
    """A complete audit event, as it is stored and logged."""

    at: float
    event: str
    task: str
    root_message: str
    conversation: str
    author: str
    actor: str
    route: str
    attempt: int
    reason: str
    bot: str | None = None
    seconds: float | None = None
    tokens: int | None = None
    dollars: float | None = None

    @classmethod
    def of(cls, audit: Audit, task: Task, at: float) -> "AuditEvent":
        about = task.id, task.request_id, task.address.conversation, task.author.id, audit.actor or SYSTEM, task.route
        attempt, bot = audit.attempt or task.attempts, audit.bot or (task.bot if task.steps else None)
        return cls(
            at, audit.event, *about, attempt, audit.reason or "", bot, audit.seconds, audit.tokens, audit.dollars
        )

    @classmethod
    def about(cls, subject: str, audit: Audit, at: float) -> "AuditEvent":
        """Builds an event that is not about a task, but about an installation, a room, a person or a peer."""
        actor, attempt = audit.actor or SYSTEM, audit.attempt or 0
        return cls(at, audit.event, "", "", subject, "", actor, "", attempt, audit.reason or "", audit.bot)
