"""The tools with which a step waits. The docstrings of the pydantic models are sent to the language model.

A call to wait ends the attempt without an output. After the wait, a new attempt repeats the call and gets the outcome.
"""

import json
from typing import Annotated

from pydantic import BaseModel, Field

from threadcrew.agents import steering
from threadcrew.agents.context import window
from threadcrew.agents.context.waits import StepWaits
from threadcrew.agents.job import Job
from threadcrew.agents.models.request import tool_name
from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.agents.tools.tool import Output, Postponed, Tool, Toolset
from threadcrew.domain.task.attempt_results import Result
from threadcrew.domain.task.transcripts import Told, Transcript
from threadcrew.domain.task.waiting import can_wait, waits_of
from threadcrew.domain.task.waits import WaitRequest
from threadcrew.prompts.fences import wire_size
from threadcrew.prompts.texts import TEXTS

_BYTES_OF_A_TOOL = 110


class Wait(BaseModel):
    """Post `say`; go on at an ISO time or a mentioned person's reply."""

    until: str
    say: str = ""
    reply_from: str = ""


class WaitForEvent(BaseModel):
    """Post `say`; go on at an event that meets `filter`, or else at an ISO time."""

    trigger: str
    filter: Annotated[str, Field(description="JMESPath, as in run.id == `812`")] = ""
    until: str
    say: str = ""


NAMES = tool_name(Wait), tool_name(WaitForEvent)


def toolset(job: Job) -> Toolset:
    async def wait(call: Wait, transcript: Transcript) -> Output:
        return _carry_out(job, WaitRequest(**call.model_dump()), transcript)

    for_events = filter(None, [_tool_for_events(job)])
    return Toolset((Tool.of(Wait, wait, reaches_out=True), *for_events) if can_wait(job.task) else ())


def bytes_for_events(job: Job) -> int:
    """How much the tool that waits for events adds to a request, in a room that has triggers."""
    tool = _tool_for_events(job)
    return wire_size(tool.spec.description) + len(json.dumps(tool.spec.schema)) + _BYTES_OF_A_TOOL if tool else 0


def with_thread(job: Job, transcript: Transcript, model: str) -> Transcript:
    """Tell the model what people have written while its last turn waited."""
    turns, ids = len(transcript.turns), {call.id for turn in transcript.turns[-1:] for call in turn.calls}
    waits = [each for each in waits_of(job.task) if each.call in ids]
    if not waits or any(each.after_turns == turns for each in transcript.told):
        return transcript
    meanwhile = _rules(job).meanwhile(waits, window.history_capacity(job.model(model)))
    job.tell(meanwhile.shown.note)
    return transcript.with_told(Told("", turns, meanwhile.text, meanwhile.order))


def _rules(job: Job) -> StepWaits:
    return StepWaits(job.deployment, job.task, job.now)


def _tool_for_events(job: Job) -> Tool | None:
    """A step that has waited for an event keeps the tool, since its call is made again after the wait."""

    async def wait_for_event(call: WaitForEvent, transcript: Transcript) -> Output:
        is_repeated = sum(each.tool == tool_name(WaitForEvent) for each in transcript.calls) > 1
        return _carry_out(job, WaitRequest(**call.model_dump(), is_repeated=is_repeated), transcript)

    if not can_wait(job.task):
        return None
    if not ((names := _rules(job).trigger_names) or any(each.trigger for each in waits_of(job.task))):
        return None
    tool = Tool.of(WaitForEvent, wait_for_event, reaches_out=True)
    return tool._replace(spec=tool.spec.replace(description=f"{tool.spec.description} Triggers: {names}"))


def _carry_out(job: Job, asked: WaitRequest, transcript: Transcript) -> Output:
    calls = transcript.turns[-1].calls
    call = next(each.id for each in calls if each.output is None and not each.started)
    if over := next((each for each in waits_of(job.task) if each.call == call and each.stage == "over"), None):
        if over.ending and over.ending.how == "too_many":
            raise ToolFailure(_rules(job).outcome(over))
        return Output(_rules(job).outcome(over))
    if any(each.tool == tool_name(steering.AskPerson) for each in calls):
        raise ToolFailure(TEXTS["waits"]["ask_first"])
    after = max([job.message.order, *(each.order for each in transcript.told)])
    awaited = _rules(job).checked(asked, call, after, [job.message, *steering.messages_taken(job)])
    raise Postponed(Result(decision=awaited))
