"""Where a task's time and money went, worked out from its audit events."""

from collections.abc import Sequence
from typing import Literal

from threadcrew.domain.audit import AuditEvent
from threadcrew.domain.record import Record
from threadcrew.domain.usage import Spend

Kind = Literal["attempt", "review", "provision", "gathering", "turn", "retry", "host", "approval", "question", "pause"]
"""What happens during a span: a bot works, its result is checked, a bot is created or changed, or the task waits."""

_SHORTEST_TURN_S = 0.5  # anything less is only the state machine's own pace
_BEGINS: dict[str, Kind | None] = {
    "received": "turn",
    "confirmed": "turn",
    "declined": "turn",
    "change_asked": "turn",
    "continued": "turn",
    "gathering": "gathering",
    "dispatched": "attempt",
    "claimed": "attempt",
    "retried": "retry",
    "approval_asked": "approval",
    "planned": "question",
    "asked": "question",
    "paused": "pause",
    "provisioned": "provision",
    "stopped": None,
    "refused": None,
}
_ENDS_WORK = ("returned", "accepted", "failed")
_FAULTS = ("retried", "failed", "checks_failed")


class Span(Record, frozen=True):
    kind: Kind
    start: float
    end: float
    step: int
    """The step's number from 1, counting the concierge's turn and the planning too."""
    bot: str | None
    attempt: int
    ended_by: str | None = None
    """The event that ended the span, or None while it lasts."""
    reason: str = ""
    spend: Spend = Spend()


def spans(events: Sequence[AuditEvent], until: float) -> list[Span]:
    """Turns a task's audit events into spans. A span that is still open ends at `until`."""
    found: list[Span] = []
    step, sent_elsewhere = 1, set[int]()
    for event in events:
        current = found[-1] if found and found[-1].ended_by is None else None
        kind = _begun_by(event, current, is_elsewhere=step in sent_elsewhere)
        if event.event == "dispatched" and event.reason:
            sent_elsewhere.add(step)
        ends_work = event.event in _ENDS_WORK and current and current.kind not in ("pause", "question")
        if current and (kind or ends_work or event.event in _BEGINS):
            found[-1] = current.replace(end=max(event.at, current.start), ended_by=event.event)
            if current.kind == "turn" and event.event == "returned":  # the attempt had outlasted a pause
                found[-1] = found[-1].replace(kind="attempt")
        if event.event in _FAULTS and found and found[-1].attempt == event.attempt:  # a result may be rejected later
            found[-1] = found[-1].replace(ended_by=event.event, reason=event.reason)
        if kind:
            reason = event.reason if kind == "pause" else ""
            found.append(Span(kind, event.at, max(until, event.at), step, event.bot, event.attempt, reason=reason))
        if kind == "provision":  # provisioning is one transaction
            found[-1] = found[-1].replace(end=event.at, ended_by=event.event)
        step += event.event in ("accepted", "provisioned")
        step -= event.event == "checks_failed"  # a build's next round is the same step
    worth_showing = [span for span in found if span.kind != "turn" or span.end - span.start >= _SHORTEST_TURN_S]
    return _with_costs(worth_showing, events)


def spent(events: Sequence[AuditEvent]) -> Spend:
    return sum((Spend.of_call(each.tokens or 0, each.dollars) for each in events if each.event == "charged"), Spend())


def _begun_by(event: AuditEvent, current: Span | None, *, is_elsewhere: bool) -> Kind | None:
    if event.event == "dispatched" and event.reason.startswith("host:"):
        return "host"
    if event.event == "dispatched" and is_elsewhere and not event.reason:
        return "review"
    if event.event.startswith("approval_") and current and current.kind == "approval":
        # In Lambda an attempt ends when it has to ask, and a new one follows the verdict.
        return "attempt" if is_elsewhere else "turn"
    return _BEGINS.get(event.event)


def _with_costs(found: list[Span], events: Sequence[AuditEvent]) -> list[Span]:
    """Adds each attempt's cost to its span, or to its last span if an approval split the attempt."""
    last_pieces = {span.attempt: index for index, span in enumerate(found) if span.kind in ("attempt", "review")}
    for attempt, index in last_pieces.items():
        found[index] = found[index].replace(spend=spent([event for event in events if event.attempt == attempt]))
    return found
