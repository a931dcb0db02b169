"""A model behind a Chat Completions endpoint. Its replies come back without reasoning, and with their written calls."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from threadcrew.domain.record import Record
from threadcrew.domain.text import reasoning
from threadcrew.domain.text.written_calls import written_calls
from threadcrew.prompts import trial
from threadcrew.prompts.texts import TEXTS
from threadcrew_host.runtimes.completion_stream import Endpoint, Json, Reply, ToolCall
from threadcrew_host.runtimes.contract import Turn
from threadcrew_host.runtimes.retries import with_retries
from threadcrew_host.steps.draft import Draft


class Tool(NamedTuple):
    name: str
    description: str
    parameters: Json


class ParsedReply(Record, frozen=True):
    """A reply without its reasoning, and with the tool calls that were written as text."""

    text: str
    calls: tuple[ToolCall, ...] = ()
    objection: str = ""
    """Why a tool call written as text was rejected, in words for the model. The call then stays in `text`."""
    tokens: int = 0
    is_cut_off: bool = False
    may_be_reasoning: bool = False
    """Whether `text` may hold reasoning, since we do not know if the model's template opens `<think>`."""
    is_withheld: bool = False
    """Whether words that may be reasoning were taken out of `text`, since an agent cannot be given a trial."""

    @property
    def asks_for_more(self) -> bool:
        return bool(self.calls or self.objection)


class Model:
    def __init__(self, endpoint: Endpoint, name: str, opens_think: bool | None) -> None:
        self.endpoint = endpoint
        self._name = name
        self._opens_think = opens_think

    async def ask(
        self, turn: Turn, messages: list[Json], tools: Sequence[Tool], headers: dict[str, str]
    ) -> ParsedReply:
        """Ask once. Only a model server gets retries and a trial, since an agent may have acted, and remembers."""

        async def ask_once() -> Reply:
            turn.step.draft = Draft(self._opens_think)
            body = {"model": self._name, "messages": messages, **_tools_field(tools)}
            return await self.endpoint.ask(turn.step, body, headers)

        if self.endpoint.is_agent:
            return self._read(await ask_once())
        reply = await with_retries(turn.step, ask_once)
        if self._needs_trial(reply):
            trial_tokens = await self._trial(turn, after_a_tool=messages[-1]["role"] == "tool")
            reply = reply.replace(tokens=reply.tokens + trial_tokens)
        return _with_written_calls(self._read(reply), tools)

    async def context_tokens(self) -> int | None:
        return None if self.endpoint.is_agent else await self.endpoint.context_tokens(self._name)

    def _read(self, reply: Reply) -> ParsedReply:
        opens_think = False if reply.reasons_apart else self._opens_think
        is_untried = self.endpoint.is_agent and opens_think is None
        rest = reasoning.without_possible_reasoning(reply.text) if is_untried else reply.text
        text = reasoning.without_reasoning(rest, opens_think, is_whole=not reply.is_cut_off)
        if reply.is_cut_off:
            return ParsedReply(text, tokens=reply.tokens, is_cut_off=True, may_be_reasoning=opens_think is None)
        is_undecided = self._needs_trial(reply) and not self.endpoint.is_agent
        return ParsedReply(
            text, reply.calls, tokens=reply.tokens, may_be_reasoning=is_undecided, is_withheld=rest != reply.text
        )

    def _needs_trial(self, reply: Reply) -> bool:
        """Whether the reply cannot be read without knowing the model's template."""
        if self._opens_think is not None or reply.reasons_apart:
            return False
        return reasoning.depends_on_template(reply.text, is_whole=not reply.is_cut_off)

    async def _trial(self, turn: Turn, *, after_a_tool: bool) -> int:
        """Learns from a request of our own whether the template opens the reasoning. Returns the tokens spent."""
        body = {"model": self._name, **_trial_request(turn.work.system, after_a_tool=after_a_tool)}
        tokens = 0
        for max_tokens in reasoning.TRIAL_TOKENS:
            limit = {"max_tokens": max_tokens} if max_tokens else {}
            reply = await with_retries(turn.step, partial(self.endpoint.ask, None, {**body, **limit}, {}))
            tokens += reply.tokens
            self._opens_think = reasoning.opens_think_by_trial(
                reply.text, is_cut_off=reply.is_cut_off, reasons_apart=reply.reasons_apart
            )
            if self._opens_think is not None:
                break
        return tokens


def as_message(text: str, calls: Sequence[ToolCall]) -> Json:
    listed = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
        for call in calls
    ]
    return {"role": "assistant", "content": text, "tool_calls": listed}


def _tools_field(tools: Sequence[Tool]) -> Json:
    return {"tools": [{"type": "function", "function": tool._asdict()} for tool in tools]} if tools else {}


def _trial_request(system: str, *, after_a_tool: bool) -> Json:
    """Return the trial's body. It may include a tool's output, since some templates open the reasoning only then."""
    request = trial.WITH_A_TOOL if after_a_tool else trial.PLAIN
    messages: list[Json] = [{"role": "system", "content": system}, {"role": "user", "content": request}]
    if not after_a_tool:
        return {"messages": messages}
    tool, call = trial.TOOL, trial.CALL
    messages.append(as_message("", [ToolCall(call.id, call.tool, call.arguments)]))
    messages.append({"role": "tool", "tool_call_id": call.id, "content": call.output})
    return {"messages": messages, **_tools_field([Tool(tool.name, tool.description, tool.schema)])}


def _with_written_calls(reply: ParsedReply, tools: Sequence[Tool]) -> ParsedReply:
    offered = {tool.name: tool.parameters for tool in tools}
    written = written_calls(reply.text, offered)
    if reply.calls or reply.is_cut_off:
        return reply.replace(text=written.text)
    if written.is_broken or any(call.tool not in offered for call in written.calls):
        return reply.replace(objection=TEXTS["replies"]["call_broken" if written.is_broken else "no_such_tool"])
    calls = tuple(ToolCall(call.id, call.tool, call.arguments) for call in written.calls)
    return reply.replace(text=written.text, calls=calls)
