"""More of a step's own conversation. The docstrings of the forms are sent to the model."""

import asyncio
from typing import Annotated

from pydantic import BaseModel, Field

from threadcrew.bots.asking import tool_name
from threadcrew.bots.job import Job
from threadcrew.bots.kit.tool import WORDS, Interrupted, Kit, Output, Situation, Tool
from threadcrew.domain.lines import MAX_HISTORY_MESSAGES
from threadcrew.domain.results import NeedFiles, Result
from threadcrew.prompts.earlier import longer_history
from threadcrew.prompts.history import History
from threadcrew.tools.failure import ToolFailure


class ReadHistory(BaseModel):
    """Get the messages from before the earliest that you have seen, oldest first."""

    count: Annotated[int, Field(description="At most 100")] = MAX_HISTORY_MESSAGES


class OpenEarlierFiles(BaseModel):
    """When the request is about a file that <history> only names."""


def kit(job: Job, history: History) -> Kit:
    """A tool is offered only when it could bring something, so a model without tools gets on well otherwise."""
    task = job.task

    async def read(call: ReadHistory, situation: Situation) -> Output:
        earlier = (each for each in situation.transcript.calls if each.tool == tool_name(ReadHistory))
        has_read = sum((each.output or "").count("\n<message ") for each in earlier)
        text, note = await asyncio.to_thread(
            longer_history, job.deployment, task, job.message, call.count, has_read=has_read
        )
        job.notes += [note] if note and note not in job.notes else []
        return Output(text or WORDS["nothing_found"])

    may_have_more = not task.stands_alone and (history.has_more or task.has_gap)
    offered = (
        (Tool.of(ReadHistory, read), may_have_more),
        (Tool.of(OpenEarlierFiles, _open_files), history.has_files and not (task.files or task.missing)),
    )
    tools = tuple(tool for tool, is_useful in offered if is_useful)
    return Kit(tools, (WORDS["partial_history"],) if may_have_more else ())


async def _open_files(_: OpenEarlierFiles, situation: Situation) -> Output:
    """The step begins again once the courier has the files, and must not then repeat a call that may write."""
    if any(call.approval for call in situation.transcript.calls):
        raise ToolFailure(WORDS["files_too_late"])
    raise Interrupted(Result(decision=NeedFiles()))
