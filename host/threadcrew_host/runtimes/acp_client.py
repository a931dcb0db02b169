"""Our side of an ACP session: what the agent tells us and asks of us during a turn."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from acp import schema

from threadcrew.wire.messages import LONGEST_RESULT, MOST_COUNT
from threadcrew_host.permissions.sessions import Asking, WillNotAsk, mode_of
from threadcrew_host.runtimes.acp_tool_calls import ToolCall
from threadcrew_host.runtimes.contract import TOO_LONG, Turn

LONGEST_LINE = 50 * 2**20
_MOST_CALLS = 10_000


@dataclass
class Answer:
    turn: Turn
    session: str
    tools: defaultdict[str, ToolCall] = field(default_factory=lambda: defaultdict(ToolCall))
    length: int = 0
    was_denied: bool = False
    contexts: dict[int, int] = field(default_factory=dict)
    """The tokens in the context of each request to the model, by the number of tool calls before that request."""

    def note_context(self, tokens: int) -> None:
        """Estimate the turn's tokens. In mid-turn an agent reports only its context's size, which each request reads.

        Tokens that the previous request read come from the provider's cache, and count a tenth, as their price does.
        """
        if tokens != next(reversed(self.contexts.values()), 0):
            self.contexts[len(self.tools)] = tokens
            sizes = self.contexts.values()
            cached = sum(map(min, pairwise(sizes)))
            self.turn.step.tokens = min(sum(sizes) - cached + cached // 10, MOST_COUNT)


class Client:
    def __init__(self, asking: Asking | None) -> None:
        self._asking = asking
        self.objection = ""
        """Why the agent's output is no longer read, or empty while it is."""
        self._answer: Answer | None = None
        self._on_cost: Callable[[str, float], None] | None = None
        self._requests: set[asyncio.Task[bool]] = set()

    @contextmanager
    def listening(self, turn: Turn, session: str, on_cost: Callable[[str, float], None]) -> Iterator[Answer]:
        """Accept updates during a turn. Others are dropped, such as the old answers that loading a session replays.

        `on_cost` gets a session and its dollars, also after `cancel_requests`: an agent may tell them only as it stops.
        """
        self._answer, self._on_cost = Answer(turn, session), on_cost
        try:
            yield self._answer
        finally:
            self._on_cost = None
            self.cancel_requests()

    def cancel_requests(self) -> None:
        self._answer = None
        for request in self._requests:
            request.cancel()

    async def session_update(self, session_id: str, update: object, **_: object) -> None:
        if isinstance(update, schema.UsageUpdate):
            self._note_usage(session_id, update)
        if (answer := self._answer) is None:
            return
        step = answer.turn.step
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)) if session_id == answer.session:
                answer.length += len(text)
                if answer.length > LONGEST_RESULT:
                    self.objection = TOO_LONG
                step.note(written=text)
            case schema.AgentThoughtChunk() if session_id == answer.session:
                step.note(reasons_apart=True)
            case schema.ToolCallStart() | schema.ToolCallUpdate():
                is_new = update.tool_call_id not in answer.tools
                (call := answer.tools[update.tool_call_id]).learn(update)
                step.note(actions=is_new, doing=call.title)
                if len(answer.tools) > _MOST_CALLS:
                    self.objection = f"its turn has more than {_MOST_CALLS:,} tool calls"
            case schema.CurrentModeUpdate():
                self._check_mode(update.current_mode_id)
            case schema.ConfigOptionUpdate():
                self._check_mode(mode_of(update))
            case _:
                step.note()

    def _note_usage(self, session: str, update: schema.UsageUpdate) -> None:
        if self._on_cost and update.cost and update.cost.currency == "USD":
            self._on_cost(session, update.cost.amount)
        if self._answer and session == self._answer.session:
            self._answer.note_context(update.used)

    def _check_mode(self, mode: str) -> None:
        try:
            if self._asking and mode:
                self._asking.check_mode(mode)
        except WillNotAsk as refusal:
            self.objection = str(refusal)

    async def request_permission(
        self, options: list[schema.PermissionOption], tool_call: schema.ToolCallUpdate, **meta: Any
    ) -> schema.RequestPermissionResponse:
        """Ask for an approval. Never answer "always": an agent would keep that beyond the task, or save it."""
        wanted = None
        if answer := self._answer:
            action = answer.tools[tool_call.tool_call_id].action(tool_call, meta)
            asking = asyncio.create_task(answer.turn.step.ask(action))
            self._requests.add(asking)
            try:
                await asyncio.wait([asking])
            finally:
                self._requests.discard(asking)
                asking.cancel()
            if not asking.cancelled():
                wanted = "allow_once" if asking.result() else "reject_once"
                answer.was_denied |= not asking.result()
        if chosen := next((option.option_id for option in options if option.kind == wanted), None):
            return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(option_id=chosen, outcome="selected"))
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))


class Lines(asyncio.StreamReader):
    """An agent's output, which ends once the client objects. The SDK alone would buffer a line of any length."""

    def __init__(self, output: asyncio.StreamReader, client: Client) -> None:
        super().__init__()
        self._output, self._client = output, client
        self._discarding: asyncio.Task[None] | None = None

    async def readuntil(self, separator: Any = b"\n") -> bytes:
        try:
            if not self._client.objection:
                return await self._output.readuntil(separator)
        except asyncio.LimitOverrunError:
            self._client.objection = f"it wrote a message of more than {LONGEST_LINE:,} bytes"
        self._discarding = asyncio.create_task(self._discard())
        return b""

    async def _discard(self) -> None:
        """Drain the output, since a full pipe would never be closed."""
        while await self._output.read(LONGEST_LINE):
            pass
