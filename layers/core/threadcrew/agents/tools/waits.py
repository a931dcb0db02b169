"""The tools with which a step waits. The docstrings of the pydantic models are sent to the language model.

A call to wait ends the attempt without an output. After the wait, a new attempt repeats the call and gets the outcome.
"""

import json
import re
from datetime import datetime
from itertools import islice
from typing import Annotated

from pydantic import BaseModel, Field

from threadcrew.agents import steering
from threadcrew.agents.context import window
from threadcrew.agents.job import Job
from threadcrew.agents.models.request import tool_name
from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.agents.tools.tool import MAX_OUTPUT_CHARS, Output, Postponed, Tool, Toolset
from threadcrew.domain.messages.lines import MOST_CAUGHT_UP, Line
from threadcrew.domain.messages.mentions import people_named
from threadcrew.domain.messages.message import Author
from threadcrew.domain.task.attempt_results import Result
from threadcrew.domain.task.hints import LONGEST_QUESTION
from threadcrew.domain.task.steering import can_ask
from threadcrew.domain.task.transcripts import Told, Transcript
from threadcrew.domain.task.waiting import may_wait_for
from threadcrew.domain.task.waits import Awaited
from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.domain.triggers.event import TURNED_AWAY, Event
from threadcrew.domain.triggers.excerpts import excerpt
from threadcrew.domain.triggers.trigger import Trigger
from threadcrew.prompts.fences import joined, quoted_name, wire_size
from threadcrew.prompts.history import History
from threadcrew.prompts.texts import TEXTS

_WORDS = TEXTS["waits"]
_BYTES_OF_A_TOOL = 110
_DAY_S = 24 * 3600
_LONGEST_LIST, _SAMPLED = 120, 20
_LITERAL, _FIELD = re.compile(r"`[^`]*`|'[^']*'"), re.compile(r"\b[A-Za-z_]\w*\b(?!\s*\()")
_EVENT_CHARS = MAX_OUTPUT_CHARS - 1_000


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
    """Returns the tools that wait. A request through `/mcp` gets none, since a wait would outlast its call."""
    if not can_ask(job.task) or job.task.author.via_agent:
        return Toolset()

    async def wait(call: Wait, transcript: Transcript) -> Output:
        if over := _over(job, transcript):
            return _outcome(job, over)
        awaited = _awaited(job, transcript, call.until, call.say)
        raise Postponed(Result(decision=awaited.replace(person=_person(job, call.reply_from))))

    async def wait_for_event(call: WaitForEvent, transcript: Transcript) -> Output:
        if over := _over(job, transcript):
            return _outcome(job, over)
        awaited = _awaited(job, transcript, call.until, call.say)
        _check_event(job, call, transcript)
        raise Postponed(Result(decision=awaited.replace(trigger=call.trigger, filter=call.filter.strip())))

    tools = [Tool.of(Wait, wait, reaches_out=True)]
    triggers = [each for each in job.deployment.recent_triggers() if may_wait_for(job.task, each)]
    if triggers or (job.task.tooling and any(each.trigger for each in job.task.tooling.waits)):
        tool = Tool.of(WaitForEvent, wait_for_event, reaches_out=True)
        names = ", ".join(each.name for each in triggers)[:_LONGEST_LIST]
        tools.append(tool._replace(spec=tool.spec.replace(description=f"{tool.spec.description} Triggers: {names}")))
    return Toolset(tuple(tools))


def bytes_for_events(job: Job) -> int:
    """How much the tool that waits for events adds to a request, in a room that has triggers."""
    specs = [tool.spec for tool in toolset(job).tools[1:]]
    return sum(wire_size(spec.description) + len(json.dumps(spec.schema)) + _BYTES_OF_A_TOOL for spec in specs)


def with_thread(job: Job, transcript: Transcript, model: str) -> Transcript:
    """Tell the model what people have written while its last turn waited."""
    turns, ids = len(transcript.turns), {call.id for turn in transcript.turns[-1:] for call in turn.calls}
    waits = [each for each in (job.task.tooling.waits if job.task.tooling else ()) if each.call in ids]
    if not waits or any(each.after_turns == turns for each in transcript.told):
        return transcript
    lines = _written_since(job, waits)
    # Those who were waited for come first, so that other people's talk cannot crowd out a reply.
    lines.sort(key=lambda line: not any(each.is_reply(line) for each in waits))
    capacity = window.history_capacity(job.model(model))
    shown, left_out = window.fitting(lines, capacity)
    shown = sorted(shown or [window.shortened(line, capacity) for line in lines[:1]], key=lambda line: line.stamp)
    if left_out:
        job.tell(History(cut=left_out.stamp).note)
    history = History(tuple(shown), job.now.tzinfo).text
    text = history and joined(left_out and TEXTS["history"]["left_out"], history, _WORDS["meanwhile"])
    return transcript.with_told(Told("", turns, text, max((line.order or "" for line in lines), default="")))


def _written_since(job: Job, waits: list[Awaited]) -> list[Line]:
    """People's messages since these waits were asked for, newest first, except hints, which are shown apart."""
    places = dict.fromkeys((job.task.address, *(each.ending.place for each in waits if each.ending)))
    hints = {envelope for hint in job.task.features.hints for envelope in hint.envelopes}
    return [
        line
        for place in filter(None, places)
        for line in islice(job.store.history.newest_first(place), MOST_CAUGHT_UP)
        if waits[0].after < (line.order or "") and not line.is_deleted and line.owner not in hints
    ]


def _call_id(transcript: Transcript) -> str:
    return next(call.id for call in transcript.turns[-1].calls if call.output is None and not call.started)


def _over(job: Job, transcript: Transcript) -> Awaited | None:
    waits = job.task.tooling.waits if job.task.tooling else ()
    return next((each for each in waits if each.call == _call_id(transcript) and each.stage == "over"), None)


def _awaited(job: Job, transcript: Transcript, until: str, say: str) -> Awaited:
    limits, say = job.deployment.settings.limits, strip_protocol(say).strip()
    if job.task.features.waits.made >= limits.waits_per_task:
        raise ToolFailure(_WORDS["no_more"].format(limit=limits.waits_per_task))
    if any(call.tool == tool_name(steering.AskPerson) for call in transcript.turns[-1].calls):
        raise ToolFailure(_WORDS["ask_first"])
    if len(say) > LONGEST_QUESTION:
        raise ToolFailure(_WORDS["too_long"].format(limit=LONGEST_QUESTION))
    after = max([job.message.order, *(each.order for each in transcript.told)])
    return Awaited(_call_id(transcript), _deadline(job, until), say, after)


def _deadline(job: Job, until: str) -> float:
    """Parses a deadline. A time without an offset is in the author's time zone, and a date alone means 09:00."""
    days, until = job.deployment.settings.limits.wait_days, until.strip()
    try:
        moment = datetime.fromisoformat(until if len(until) > len("YYYY-MM-DD") else f"{until}T09:00")
        at = moment.replace(tzinfo=moment.tzinfo or job.now.tzinfo).timestamp()
    except (ValueError, OverflowError):
        at = 0
    if not 0 < at - job.now.timestamp() <= days * _DAY_S:
        raise ToolFailure(_WORDS["bad_time"].format(days=days, now=job.now.isoformat(timespec="minutes")))
    return at


def _person(job: Job, name: str) -> Author | None:
    """Finds the person to wait for among those whom the author mentioned, so no other text can have someone pinged."""
    if not (name := name.strip().removeprefix("@").casefold()):
        return None
    mentions = (each for message in (job.message, *steering.messages_taken(job)) for each in people_named(message))
    people = {each.id: Author(each.id, each.name) for each in mentions if each.id != job.task.author.id}.values()
    found = [each for each in people if each.name.casefold() == name]
    found = found or [each for each in people if name in each.name.casefold().split()]
    if len(found) != 1:
        names = ", ".join(quoted_name(each.name) for each in people)
        raise ToolFailure(_WORDS["one_of"].format(names=names) if people else _WORDS["nobody"])
    return found[0].replace(id=found[0].id.lower()) if found[0].id.startswith("@") else found[0]


def _check_event(job: Job, call: WaitForEvent, transcript: Transcript) -> None:
    from threadcrew.domain.triggers import filters  # a plain answer does without JMESPath

    triggers = {each.name: each for each in job.store.triggers.all() if may_wait_for(job.task, each)}
    if (trigger := triggers.get(call.trigger)) is None:
        raise ToolFailure(_WORDS["no_trigger"].format(names=", ".join(triggers) or "-"))
    if trigger.state != "active":
        raise ToolFailure(_WORDS["not_active"].format(state=trigger.state))
    if fault := call.filter.strip() and filters.fault(call.filter):
        raise ToolFailure(_WORDS["bad_filter"].format(fault=fault))
    is_first = sum(each.tool == tool_name(WaitForEvent) for each in transcript.calls) == 1
    fields = _FIELD.findall(_LITERAL.sub("", call.filter))
    if is_first and fields and (sample := _latest(job, trigger)):
        body = job.store.events.body(sample)
        if body and not all(f'"{field}"' in body for field in fields):
            raise ToolFailure(joined(_WORDS["other_fields"], _event(job, trigger.name, sample.id)))


def _latest(job: Job, trigger: Trigger) -> Event | None:
    """A recent event that this room may see, which shows the model what a filter has to fit."""
    recent = islice(job.store.events.latest(trigger.name, _SAMPLED), _SAMPLED)
    own = (event for event in recent if event.received_at >= trigger.created_at)  # not a deleted namesake's
    seen = (event for event in own if event.room == job.task.address.room_key)
    return next((event for event in seen if event.outcome not in TURNED_AWAY), None)


def _doubt(job: Job, awaited: Awaited) -> str:
    """Why a wait that has run out may have missed its event, so that the model does not say that nothing happened."""
    trigger = job.store.triggers.get(awaited.trigger)
    if trigger is None or trigger.state != "active" or not may_wait_for(job.task, trigger):
        return str(_WORDS["trigger_gone"])
    had = {each.ending.event for each in (job.task.tooling.waits if job.task.tooling else ()) if each.ending}
    event = _latest(job, trigger)
    if event is None or event.id in had or not job.task.created_at <= event.received_at <= awaited.until:
        return ""
    return joined(_WORDS["passed_over"], _event(job, trigger.name, event.id))


def _event(job: Job, trigger: str, event_id: str) -> str:
    event = job.store.events.get(trigger, event_id)
    if event is None or (body := job.store.events.body(event)) is None:
        return str(_WORDS["body_gone"])
    at = datetime.fromtimestamp(event.received_at, job.now.tzinfo).isoformat(timespec="seconds")
    return str(_WORDS["event"].format(at=at, body=excerpt(body, _EVENT_CHARS)))


def _outcome(job: Job, awaited: Awaited) -> Output:
    assert awaited.ending
    how, name = awaited.ending.how, quoted_name(awaited.person.name) if awaited.person else ""
    if how == "too_many":
        raise ToolFailure(_WORDS[how].format(limit=job.deployment.settings.limits.waits_per_author))
    if how == "event":
        words = _event(job, awaited.trigger, awaited.ending.event)
    elif how == "deadline" and awaited.trigger:
        words = joined(_WORDS["deadline_event"], _doubt(job, awaited))
    else:
        words = _WORDS[f"deadline_{awaited.kind}" if how == "deadline" else how].format(name=name)
    return Output(joined(awaited.say and not awaited.was_posted and _WORDS["not_posted"], words))
