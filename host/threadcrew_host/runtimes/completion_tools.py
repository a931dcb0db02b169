"""The tools that a Chat Completions endpoint is offered, and their results."""

from typing import TypeVar

import msgspec

from threadcrew.domain.task.waits import WaitRequest
from threadcrew.prompts.texts import TEXTS
from threadcrew.wire.messages import Work
from threadcrew_host.control import Asked, LookUp, Passed, RoomLookUp
from threadcrew_host.link import Declined
from threadcrew_host.runtimes.completion_stream import Json, ToolCall
from threadcrew_host.runtimes.contract import AgentFailed, Turn
from threadcrew_host.runtimes.model import Tool
from threadcrew_host.steps.draft import Draft

T = TypeVar("T")

_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}
_HISTORY = Tool(
    "read_history",
    TEXTS["history"]["tool"],
    {"type": "object", "properties": {"count": _NUMBER, "until": _TEXT, "search": _TEXT}},
)
_FILE = Tool(
    "open_file",
    TEXTS["files"]["tool"],
    {"type": "object", "properties": {"name": _TEXT, "start": _NUMBER, "search": _TEXT}, "required": ["name"]},
)
_SPAN = {"room": _TEXT, "since": _TEXT, "until": _TEXT}
_ROOM = Tool("read_room", TEXTS["hosts"]["read_room_tool"], {"type": "object", "properties": _SPAN})
_SEARCH = Tool(
    "search_messages",
    TEXTS["hosts"]["search_tool"],
    {"type": "object", "properties": {"words": _TEXT, **_SPAN}, "required": ["words"]},
)
_ASK = Tool(
    "ask_person",
    TEXTS["hosts"]["ask_tool"],
    {
        "type": "object",
        "properties": {"question": _TEXT, "choices": {"type": "array", "items": _TEXT}},
        "required": ["question"],
    },
)
_PASS = Tool("pass_request", TEXTS["hosts"]["pass_tool"], {"type": "object", "properties": {"bot": _TEXT}})
_WAIT = Tool(
    "wait",
    TEXTS["hosts"]["wait_tool"],
    {"type": "object", "properties": {"until": _TEXT, "say": _TEXT, "reply_from": _TEXT}, "required": ["until"]},
)
_EVENT = Tool(
    "wait_for_event",
    TEXTS["hosts"]["event_tool"],
    {
        "type": "object",
        "properties": {"trigger": _TEXT, "filter": _TEXT, "until": _TEXT, "say": _TEXT},
        "required": ["trigger", "until"],
    },
)
_NAMES = {tool.name for tool in (_HISTORY, _FILE, _ROOM, _SEARCH, _ASK, _PASS, _WAIT, _EVENT)}


def offered(work: Work) -> list[Tool]:
    of_the_conversation = [_HISTORY] * work.has_earlier + [_FILE] * work.has_files
    event = _EVENT._replace(description=_EVENT.description.format(names=work.triggers))
    endings = [_ASK] * work.can_ask + [_PASS] * work.can_pass + [_WAIT] * work.can_wait + [event] * bool(work.triggers)
    return of_the_conversation + [_ROOM, _SEARCH] * work.reads_rooms + endings


async def result(turn: Turn, call: ToolCall) -> Json:
    if call.name not in _NAMES:
        raise AgentFailed(f"it called a tool that it was not offered: {call.name[:100]}")
    turn.step.draft = Draft()  # words beside a call are no part of the answer, and may be reasoning
    turn.step.note(actions=1, doing=call.name)
    try:
        text = await _output(turn, call)
    except Declined as refusal:
        text = str(refusal)
    return {"role": "tool", "tool_call_id": call.id, "content": text}


async def _output(turn: Turn, call: ToolCall) -> str:
    if call.name == _ASK.name:
        return turn.step.steering.ask(_arguments(call, Asked))
    if call.name == _PASS.name:
        return turn.step.steering.pass_on(_arguments(call, Passed))
    if call.name in (_WAIT.name, _EVENT.name):
        wanted = _arguments(call, WaitRequest)
        trigger = (wanted.trigger or "") if call.name == _EVENT.name else (wanted.trigger or None)
        return await turn.step.steering.wait(wanted.replace(trigger=trigger))
    if call.name in (_ROOM.name, _SEARCH.name):
        asked = _arguments(call, RoomLookUp)
        lacks_words = call.name == _SEARCH.name and not asked.words.strip()
        return str(TEXTS["room"]["no_words"]) if lacks_words else await turn.step.requests.read_room(asked)
    found = await turn.step.requests.look_up(_arguments(call, LookUp))
    if found.file:
        await turn.directories.add(found.file)
    is_unfetched = found.file and found.file not in turn.directories.given
    return turn.directories.places(found.file) if found.file and is_unfetched else found.text


def _arguments(call: ToolCall, shape: type[T]) -> T:
    """Return a call's arguments without those that are null, or the defaults if they do not fit."""
    try:
        given = msgspec.json.decode(call.arguments, type=dict[str, object])
        return msgspec.convert({name: value for name, value in given.items() if value is not None}, shape, strict=False)
    except msgspec.DecodeError:
        return shape()
