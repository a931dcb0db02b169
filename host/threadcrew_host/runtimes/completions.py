"""A step's turn with a Chat Completions endpoint: it is given its files, and may ask for more of its conversation."""

import base64
from collections.abc import Collection, Iterator
from contextlib import suppress

import msgspec

from threadcrew.domain import reading
from threadcrew.domain.files import File, kind_of
from threadcrew.domain.messages import MAX_HISTORY_MESSAGES
from threadcrew.domain.protocol import strip_protocol
from threadcrew.domain.reading import Reading
from threadcrew.prompts.attachments import attachments
from threadcrew.prompts.fences import joined
from threadcrew.prompts.shortening import material_cut
from threadcrew.prompts.texts import TEXTS
from threadcrew.wire.messages import Outcome
from threadcrew_host.link import Declined
from threadcrew_host.runtimes.completion_stream import Json, Objected, ToolCall
from threadcrew_host.runtimes.contract import AgentFailed, Turn
from threadcrew_host.runtimes.model import Model, Tool, Understood

_HISTORY = Tool(
    "read_history", TEXTS["history"]["tool"], {"type": "object", "properties": {"count": {"type": "integer"}}}
)
_MOST_ROUNDS = 3
_CUT_OFF = "its answer was cut off at the token limit"


class _Count(msgspec.Struct):
    count: int = MAX_HISTORY_MESSAGES


class Completions:
    def __init__(self, model: Model, reads: Collection[str]) -> None:
        self._model = model
        self._reads = set(reads)

    async def ask(
        self,
        turn: Turn,
        earlier: list[dict[str, str]],
        text: str,
        headers: dict[str, str],
        most_chars: int | None = None,
    ) -> Outcome:
        """No server says beforehand what it takes. One that objects has not begun, and is asked again with less.

        `most_chars` is the longest that a piece of material may be.
        """
        for files, tools in self._offers(turn):
            # OpenClaw tells its model of no client's tool until the model searches for it.
            system = joined(turn.work.system, *(f"{tool.name}: {tool.description}" for tool in tools))
            messages: list[Json] = [{"role": "system", "content": system}, *earlier]
            messages.append({"role": "user", "content": _content(text, files, most_chars)})
            try:
                reply = await self._model.ask(turn, messages, tools, headers)
            except Objected as error:
                objection = error
                continue
            tokens = reply.tokens
            for _ in range(_MOST_ROUNDS):
                if reply.asks_for_more:
                    messages += await _follow_up(turn, reply)
                    reply = await self._model.ask(turn, messages, tools, headers)
                    tokens += reply.tokens
            return _outcome(reply).but(tokens=tokens, unread=files.unread)
        raise objection

    async def close(self) -> None:
        await self._model.close()

    def _offers(self, turn: Turn) -> Iterator[tuple[Reading, list[Tool]]]:
        """The files matter more than the tool, which is offered only when it could bring something."""
        offered = None
        for left_out in (set(), {"pdf"}, {"pdf", "image"}):
            files = reading.read(turn.trays.given, self._reads - left_out, turn.trays.head)
            if files.media != offered:
                yield from [(files, [_HISTORY])] * turn.work.has_earlier
                yield files, []
                offered = files.media


async def _follow_up(turn: Turn, reply: Understood) -> list[Json]:
    """The messages with which the model is asked again."""
    if reply.calls:
        return [_as_message(reply.text, reply.calls), *[await _result(turn, call) for call in reply.calls]]
    return [{"role": "assistant", "content": reply.text}, {"role": "user", "content": reply.objection}]


def _outcome(reply: Understood) -> Outcome:
    if reply.asks_for_more:
        return Outcome(error="it kept calling tools, and gave no answer")
    text = strip_protocol(reply.text)
    if not reply.is_cut_off:
        return Outcome(text)
    if reply.may_be_reasoning:
        return Outcome(error=f"{_CUT_OFF}, and may be reasoning. Set opens_think in host.yaml")
    if not text:
        return Outcome(error=f"{_CUT_OFF}, before it had any words for people")
    return Outcome(text, error=_CUT_OFF, is_cut_off=True)


async def _result(turn: Turn, call: ToolCall) -> Json:
    if call.name != _HISTORY.name:
        raise AgentFailed(f"it called a tool that it was not offered: {call.name[:100]}")
    asked = _Count()
    with suppress(msgspec.DecodeError):
        asked = msgspec.json.decode(call.arguments, type=_Count, strict=False)
    turn.step.note(actions=1, doing=_HISTORY.name)
    try:
        text = await turn.step.requests.history(asked.count)
    except Declined as refusal:
        text = str(refusal)
    return {"role": "tool", "tool_call_id": call.id, "content": text}


def _as_message(text: str, calls: tuple[ToolCall, ...]) -> Json:
    listed = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
        for call in calls
    ]
    return {"role": "assistant", "content": text, "tool_calls": listed}


def _content(text: str, files: Reading, most_chars: int | None) -> object:
    text = joined(attachments(files), text)
    text = material_cut(text, most_chars) if most_chars else text
    return [{"type": "text", "text": text}, *(_part(*each) for each in files.media)] if files.media else text


def _part(file: File, content: bytes) -> Json:
    url = f"data:{file.media_type};base64,{base64.b64encode(content).decode()}"
    if kind_of(file.media_type) == "image":
        return {"type": "image_url", "image_url": {"url": url}}
    return {"type": "file", "file": {"filename": file.name, "file_data": url}}
