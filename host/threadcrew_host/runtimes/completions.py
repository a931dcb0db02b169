"""A step's turn with a Chat Completions endpoint: it is given its files, and may call the tools of the deployment."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from threadcrew.domain.files.file import File
from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.files import model_inputs
from threadcrew.files.contents import Contents
from threadcrew.files.model_inputs import Reading
from threadcrew.prompts.attachments import attachments
from threadcrew.wire.messages import Outcome
from threadcrew_host.runtimes import completion_tools
from threadcrew_host.runtimes.completion_request import Request, with_media
from threadcrew_host.runtimes.completion_stream import ContextFull, Json, RequestRejected
from threadcrew_host.runtimes.contract import Turn
from threadcrew_host.runtimes.model import Model, ParsedReply, Tool, as_message

_MOST_ROUNDS = 10
_CUT_OFF = "its answer was cut off at the token limit"


class Completions:
    capabilities = {"streaming": 1, "cancel": 1, "files": 1, "hints": 1}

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
                    if turn.step.steering.ends_turn and not self._model.endpoint.is_agent:
                        reply = ParsedReply("")  # only an agent's session needs the call's output
                        break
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
            if tools := completion_tools.offered(turn.work):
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
        return [
            as_message(reply.text, reply.calls),
            *[await completion_tools.result(turn, call) for call in reply.calls],
        ]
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
