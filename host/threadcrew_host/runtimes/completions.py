"""A step's turn with a Chat Completions endpoint: it is given its files, and may ask for more of its conversation."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial

import msgspec

from threadcrew.domain.files.file import File
from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.files import model_inputs
from threadcrew.files.contents import Contents
from threadcrew.files.model_inputs import Reading
from threadcrew.prompts.attachments import attachments
from threadcrew.prompts.texts import TEXTS
from threadcrew.wire.messages import Outcome
from threadcrew_host.control import LookUp
from threadcrew_host.link import Declined
from threadcrew_host.runtimes.completion_request import Request, with_media
from threadcrew_host.runtimes.completion_stream import ContextFull, Json, RequestRejected, ToolCall
from threadcrew_host.runtimes.contract import AgentFailed, Turn
from threadcrew_host.runtimes.model import Model, ParsedReply, Tool, as_message
from threadcrew_host.steps.draft import Draft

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
_MOST_ROUNDS = 10
_CUT_OFF = "its answer was cut off at the token limit"


class Completions:
    capabilities = {"streaming": 1, "cancel": 1, "files": 1}

    def __init__(self, model: Model, reads: Collection[str]) -> None:
        self._model = model
        self._reads = set(reads)

    async def ask(self, turn: Turn, earlier: Sequence[Json], text: str, headers: dict[str, str]) -> Outcome:
        """Get the step's answer. No server says what it accepts, so a rejected request is sent again with less."""
        for files, tools in self._fallbacks(turn):
            request = Request(turn, earlier, text, files, tools)
            try:
                reply = await self._ask_until_it_fits(request, headers)
            except RequestRejected as error:
                objection = error
                continue
            tokens, unread = reply.tokens, files.unread
            for _ in range(_MOST_ROUNDS):
                if reply.asks_for_more:
                    given = len(turn.directories.given)
                    request.follow_ups += await _follow_up(turn, reply)
                    reply, opened = await self._ask_with_opened(request, list(turn.directories.given)[given:], headers)
                    tokens, unread = tokens + reply.tokens, unread + opened.unread
            return _outcome(reply).replace(tokens=tokens, unread=unread, is_shortened=request.is_shortened)
        raise objection

    async def close(self) -> None:
        await self._model.endpoint.close()

    async def _ask_with_opened(
        self, request: Request, opened: list[File], headers: dict[str, str]
    ) -> tuple[ParsedReply, Reading]:
        """Ask again after tool calls. Their results are only text, so opened images and scans follow as a message."""
        so_far = request.follow_ups
        for files in self._readings(request.turn, opened):
            request.follow_ups = [*so_far, with_media(attachments(files), files)] if opened else so_far
            try:
                return await self._ask_until_it_fits(request, headers), files
            except RequestRejected as error:
                objection = error
        raise objection

    async def _ask_until_it_fits(self, request: Request, headers: dict[str, str]) -> ParsedReply:
        if (tokens := await self._model.context_tokens()) and not request.fit_into(tokens):
            raise ContextFull(f"the request does not fit Ollama's {tokens} tokens. Raise OLLAMA_CONTEXT_LENGTH")
        while True:
            try:
                return await self._model.ask(request.turn, request.messages(), request.tools, headers)
            except ContextFull:
                if self._model.endpoint.is_agent or not request.shorten():
                    raise

    def _fallbacks(self, turn: Turn) -> Iterator[tuple[Reading, list[Tool]]]:
        """Yield the files and tools to try, fullest first. Tools are dropped before files are made plainer."""
        for files in self._readings(turn, list(turn.directories.given)):
            if tools := [_HISTORY] * turn.work.has_earlier + [_FILE] * turn.work.has_files:
                yield files, tools
            yield files, []

    def _readings(self, turn: Turn, files: list[File]) -> Iterator[Reading]:
        """Yield the files as they are, and then in ever plainer forms."""
        read = partial(model_inputs.read, files, self._reads, Contents(turn.directories.chunks))
        yield (whole := read())
        yield from (read(refused=ids) for ids in whole.plainer())


async def _follow_up(turn: Turn, reply: ParsedReply) -> list[Json]:
    """The messages with which the model is asked again."""
    if reply.calls:
        return [as_message(reply.text, reply.calls), *[await _result(turn, call) for call in reply.calls]]
    return [{"role": "assistant", "content": reply.text}, {"role": "user", "content": reply.objection}]


def _outcome(reply: ParsedReply) -> Outcome:
    if reply.asks_for_more:
        return Outcome(error="it kept calling tools, and gave no answer")
    text = strip_protocol(reply.text)
    if reply.may_be_reasoning:
        return Outcome(
            error="its reply may be reasoning, and the token limit is too low to find out. Set opens_think in host.yaml"
        )
    if not reply.is_cut_off:
        return Outcome(text, is_withheld=reply.is_withheld)
    if not text:
        return Outcome(error=f"{_CUT_OFF}, before it had any words for people")
    return Outcome(text, error=_CUT_OFF, is_cut_off=True)


async def _result(turn: Turn, call: ToolCall) -> Json:
    if call.name not in (_HISTORY.name, _FILE.name):
        raise AgentFailed(f"it called a tool that it was not offered: {call.name[:100]}")
    asked = LookUp()
    with suppress(msgspec.DecodeError):
        asked = msgspec.json.decode(call.arguments, type=LookUp, strict=False)
    turn.step.draft = Draft()  # words beside a call are no part of the answer, and may be reasoning
    turn.step.note(actions=1, doing=call.name)
    try:
        found = await turn.step.requests.look_up(asked)
        if found.file:
            await turn.directories.add(found.file)
        text = (
            turn.directories.places(found.file)
            if found.file and found.file not in turn.directories.given
            else found.text
        )
    except Declined as refusal:
        text = str(refusal)
    return {"role": "tool", "tool_call_id": call.id, "content": text}
