"""What a task's steps in Lambda have asked of their tools. What a tool gave back is not shown, as no answer is."""

import json
from typing import Literal, NamedTuple

from threadcrew.domain.task.task import Task
from threadcrew.domain.task.transcripts import ToolCall
from threadcrew.domain.text.redaction import redact_command
from threadcrew.store import Store

Progress = Literal["pending", "awaits_approval", "not_permitted", "started", "returned"]


class Shown(NamedTuple):
    bot: str
    tool: str
    arguments: str
    progress: Progress


def of(store: Store, task: Task) -> list[Shown]:
    awaited = (task.step, task.open_approval.number) if task.unfinished and task.open_approval else None
    return [
        Shown(
            task.replace(step=step).bot,
            call.tool,
            _readable(call),
            _progress(call, (step, call.approval) == awaited),
        )
        for step, transcript in sorted(store.tasks.transcripts(task).items())
        for call in transcript.calls
    ]


def _readable(call: ToolCall) -> str:
    """As the tool gets them."""
    parsed = call.parsed
    return redact_command(call.arguments if parsed is None else json.dumps(parsed, ensure_ascii=False, indent=2))


def _progress(call: ToolCall, is_awaited: bool) -> Progress:
    if call.output is not None:
        return "not_permitted" if call.approval and not call.started else "returned"
    return "started" if call.started else "awaits_approval" if is_awaited else "pending"
