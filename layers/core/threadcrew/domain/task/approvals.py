"""A bot's request for permission, from the post that asks to the verdict."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, takewhile
from typing import NamedTuple

from threadcrew.domain.audit import Audit
from threadcrew.domain.messages.message import Author
from threadcrew.domain.phrases import Refusal
from threadcrew.domain.settings import Limits
from threadcrew.domain.task import basic_rules, streaming
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.placements import Approval, ApprovalState, ShownCall, Tooling
from threadcrew.domain.task.task import Task
from threadcrew.domain.task.transcripts import ToolCall
from threadcrew.domain.text.redaction import redact, redact_command

_LONGEST_COMMAND, _LONGEST_LINE = 20_000, 2_000
_MOST_CALLS = 20
"""A receipt has a line for each call, and has to fit into one message."""


class WantedCall(NamedTuple):
    """A tool call that needs an approval."""

    id: str
    kind: str
    arguments: str
    may_repeat: bool = False


def of_calls(task: Task, wanted: Sequence[WantedCall], reason: str, token: str) -> Approval:
    """Returns the approval of as many of a reply's calls as one post shows whole, from the first on.

    A call that is too long to show even alone gets an approval of its own, so that the others can still be approved.
    """

    def of_first(count: int) -> Approval:
        calls = wanted[:count]
        commands = [f"{call.kind} {call.arguments}" for call in calls]
        numbered = "\n\n".join(f"{number}. {command}" for number, command in enumerate(commands, 1))
        approval = Approval(
            number=task.approval.number + 1 if task.approval else 1,
            token=token,
            kind=", ".join(dict.fromkeys(call.kind for call in calls)),
            command=numbered if count > 1 else commands[0],
            directory="",
            reason=reason,
            cut=False,
            room="",
            expires_at=0,  # counts from when it is posted
            may_repeat=any(call.may_repeat for call in calls),
            calls=tuple(ShownCall(call.id, call.kind) for call in calls),
            calls_left=len(wanted) - count,
        )
        return shown(approval)

    whole = list(takewhile(lambda each: not each.cut, map(of_first, range(1, min(len(wanted), _MOST_CALLS) + 1))))
    return whole[-1] if whole else of_first(1)


def shown(approval: Approval) -> Approval:
    """Returns the approval as it is posted: without secrets, and cut to a length that a chat can show."""
    whole = redact_command(approval.command), redact(approval.directory), redact(approval.reason)
    command, directory, reason = map(_clipped, whole, (_LONGEST_COMMAND, _LONGEST_LINE, _LONGEST_LINE))
    cut = approval.cut or (command, directory, reason) != whole
    return approval.replace(command=command, directory=directory, reason=reason, cut=cut)


def request_for_calls(task: Task, approval: Approval, now: float, limits: Limits) -> Change:
    """Asks about a step's tool calls. Nothing runs while the step waits, so it may wait for days.

    A peer's call waits no longer than a caller does, since it holds one of the peer's places and keeps sending word.
    """
    wait_s = min(limits.tool_approval_s, limits.call_s) if task.caller else limits.tool_approval_s
    return request(task, approval.replace(expires_at=now + wait_s), now)


def request(task: Task, approval: Approval, now: float) -> Change:
    """Records a request for approval, idempotently. A verdict that the host reports overrides ours."""
    latest = task.approval
    if latest and approval.number <= latest.number:
        is_news = approval.number == latest.number and approval.verdict and not _agree(approval, latest)
        return _decide(task, latest.replace(verdict=approval.verdict, by=None), now) if is_news else change(task)
    asked = Audit("approval_asked", bot=task.bot, attempt=task.attempts, reason=approval.kind)
    if approval.verdict is None and not approval.always_asks and set(_allowances(task, approval)) <= set(task.allowed):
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
        task = task.replace(allowed=tuple(dict.fromkeys((*task.allowed, *_allowances(task, approval)))))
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


def calls_shown(task: Task, waiting: Sequence[ToolCall]) -> tuple[ShownCall, ...]:
    """Returns the calls of the step's latest approval. Release 0.1.0 marked its one call only in the transcript."""
    if (latest := task.approval) is None:
        return ()
    return latest.calls or tuple(ShownCall(call.id, latest.kind) for call in waiting if call.approval == latest.number)


def with_progress(task: Task, calls: tuple[ShownCall, ...]) -> Task:
    """Records how far the calls of the step's latest approval have got, for its receipt."""
    return _with(task, task.approval.replace(calls=calls)) if task.approval else task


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


def _allowances(task: Task, approval: Approval) -> list[str]:
    return [f"{task.bot}:{kind}" for kind in approval.kinds]


def _clipped(text: str, width: int) -> str:
    """Cuts a text to a width. An unprintable character counts as the longest escape that it may get."""
    widths = (1 if c.isprintable() or c in "\n\t" else 10 for c in text)
    return text[: bisect_right(list(accumulate(widths)), width)]
