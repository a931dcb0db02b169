"""Derives an approval's receipt from its task's state: who gave the verdict, and what came of each call.

A receipt has nothing of a tool's output, not even an error, because deciders in other rooms get a copy of it.
"""

from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task.approval_posts import ApprovalPost
from threadcrew.domain.task.placements import Progress, ShownCall
from threadcrew.domain.task.task import Task


def updates(before: Task | None, after: Task) -> list[Notice]:
    """Returns the edits that a change calls for. An approval that the task no longer keeps gets its last one."""
    old, new = before.action if before else None, after.action
    is_dropped = old and not (new and new.approval.token == old.approval.token)
    shown = _receipt(old, before)
    edits = _receipt(old, None) if is_dropped else None, _receipt(new, after)
    return [edit for edit in edits if edit and edit != shown]


def _receipt(post: ApprovalPost | None, task: Task | None) -> Notice | None:
    """`task` is None if it has moved on from this approval, so that no more of the calls will be made."""
    if post is None:
        return None
    approval = post.approval
    calls = approval.calls if approval.verdict and approval.verdict.permits else ()
    key = "receipt.numbered" if len(calls) > 1 else "receipt.single"
    lines = [
        phrase(key, number=number, tool=call.kind, outcome=phrase(f"receipt.{_outcome(call, task)}"))
        for number, call in enumerate(calls, 1)
    ]
    return post.receipt(lines)


def _outcome(call: ShownCall, task: Task | None) -> str:
    match call.progress:
        case Progress.WAITING if task is None:
            return Progress.NOT_MADE
        case Progress.WAITING:
            return "under_way" if task and task.active else "held"
        case Progress.STARTED:
            attempt = task.attempt if task and task.active else None
            return "under_way" if attempt and attempt.number == call.attempt and not attempt.result else "in_doubt"
    return call.progress
