"""A bot's request for permission, from the post that asks to the verdict."""

from bisect import bisect_right
from itertools import accumulate

from threadcrew.domain.audit import Audit
from threadcrew.domain.messages.message import Author
from threadcrew.domain.phrases import Refusal
from threadcrew.domain.task import basic_rules, streaming
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.placements import Approval, ApprovalState, Tooling
from threadcrew.domain.task.task import Task
from threadcrew.domain.text.redaction import redact, redact_command

_LONGEST_COMMAND, _LONGEST_LINE = 20_000, 2_000


def shown(approval: Approval) -> Approval:
    """Returns the approval as it is posted: without secrets, and cut to a length that a chat can show."""
    whole = redact_command(approval.command), redact(approval.directory), redact(approval.reason)
    command, directory, reason = map(_clipped, whole, (_LONGEST_COMMAND, _LONGEST_LINE, _LONGEST_LINE))
    cut = approval.cut or (command, directory, reason) != whole
    return approval.replace(command=command, directory=directory, reason=reason, cut=cut)


def request(task: Task, approval: Approval, now: float) -> Change:
    """Records a request for approval, idempotently. A verdict that the host reports overrides ours."""
    latest = task.approval
    if latest and approval.number <= latest.number:
        is_news = approval.number == latest.number and approval.verdict and not _agree(approval, latest)
        return _decide(task, latest.replace(verdict=approval.verdict, by=None), now) if is_news else change(task)
    asked = Audit("approval_asked", bot=task.bot, attempt=task.attempts, reason=approval.kind)
    if approval.verdict is None and not approval.always_asks and _allowance(task, approval) in task.allowed:
        approval = approval.replace(verdict=ApprovalState.COVERED)
    if approval.verdict:
        return change(task, asked).then(lambda task: _decide(task, approval, now))
    # Reminders count from the time of the last progress, so they wait while that lies ahead.
    waiting = _with(task, approval).replace(progress_at=approval.expires_at, reminders=0, queues=False)
    return change(streaming.withdrawn(waiting), asked)  # or the answer would end up above the approval


def answer(task: Task, verdict: ApprovalState, by: Author, now: float) -> Change:
    approval = task.open_approval
    assert approval
    if approval.cut and verdict.permits:
        raise Refusal("approval_cut")
    if verdict is ApprovalState.ALLOWED and approval.always_asks:
        verdict = ApprovalState.APPROVED
    if verdict is ApprovalState.ALLOWED:
        task = task.replace(allowed=(*task.allowed, _allowance(task, approval)))
    decided = _decide(task, approval.replace(verdict=verdict, by=by.name), now, by.id)
    return decided.then(basic_rules.notify_host if task.placement else basic_rules.wake)


def supersede(task: Task, by: Author, now: float) -> Change:
    """Withdraws the open approval because its author has replied with a change, and lets the same step go on.

    None of the calls is made. The caller sees to it that the step gets the author's words.
    """
    approval = task.open_approval
    assert approval
    decided = _decide(task, approval.replace(verdict=ApprovalState.SUPERSEDED, by=by.name), now, by.id)
    return decided.then(basic_rules.notify_host if task.placement else basic_rules.wake)


def expire(task: Task, now: float) -> Change:
    approval = task.open_approval
    if approval is None or now < approval.expires_at:
        return change(task)
    return _decide(task, approval.replace(verdict=ApprovalState.EXPIRED), now)


def _decide(task: Task, approval: Approval, now: float, actor: str | None = None) -> Change:
    audit = Audit(f"approval_{approval.verdict}", actor, task.bot, task.attempts, approval.kind)
    return change(_with(task, approval).replace(progress_at=now, reminders=0), audit)


def _with(task: Task, approval: Approval) -> Task:
    """Records an approval on the step that asks for it. A change that the author asks for is no denial."""
    verdict = approval.verdict
    is_denied = verdict is not None and not verdict.permits and verdict is not ApprovalState.SUPERSEDED
    if task.placement:
        return task.placed(approval=approval, denied=task.placement.denied or is_denied)
    tooling = task.tooling or Tooling()
    return task.replace(tooling=tooling.replace(approval=approval, denied=tooling.denied or is_denied))


def _agree(one: Approval, other: Approval) -> bool:
    return bool(one.verdict and other.verdict and one.verdict.permits == other.verdict.permits)


def _allowance(task: Task, approval: Approval) -> str:
    return f"{task.bot}:{approval.kind}"


def _clipped(text: str, width: int) -> str:
    """Cuts a text to a width. An unprintable character counts as the longest escape that it may get."""
    widths = (1 if c.isprintable() or c in "\n\t" else 10 for c in text)
    return text[: bisect_right(list(accumulate(widths)), width)]
