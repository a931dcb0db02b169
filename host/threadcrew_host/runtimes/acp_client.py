"""Our side of an ACP session: what the agent tells us and asks of us during a turn."""

import asyncio
import difflib
import json
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from operator import eq
from typing import Any

from acp import schema

from threadcrew.wire.messages import LONGEST_RESULT
from threadcrew_host.actions import Action, kind_of
from threadcrew_host.runtimes.contract import TOO_LONG, Turn

LONGEST_LINE = 50 * 2**20
_MOST_CALLS = 10_000
_MOST_COMPARED = 3_000  # lines. The time that it takes can grow with their square

_DIRECTORY, _REASON = ("workdir", "cwd"), ("description", "justification", "reason")


@dataclass
class Answer:
    turn: Turn
    session: str
    tools: dict[str, dict[str, Any]] = field(default_factory=dict)
    length: int = 0
    was_denied: bool = False
    session_dollars: float = 0

    def learn(self, call: schema.ToolCallStart | schema.ToolCallUpdate) -> dict[str, Any]:
        """An update carries only what has changed. OpenCode's request repeats the command, and not its directory."""
        known = self.tools.setdefault(call.tool_call_id, {"first_title": call.title, "input": {}})
        known |= {name: value for name in ("name", "title", "kind") if (value := getattr(call, name))}
        if given := call.raw_input:
            known["input"] |= given if isinstance(given, dict) else {"input": given}
        return known


class Client:
    def __init__(self) -> None:
        self.objection = ""
        """Why the agent is heard no more."""
        self._answer: Answer | None = None
        self._requests: set[asyncio.Task[bool]] = set()

    @contextmanager
    def listening(self, turn: Turn, session: str) -> Iterator[Answer]:
        """What comes at any other time is dropped, such as the old answers that loading a session replays."""
        self._answer = Answer(turn, session)
        try:
            yield self._answer
        finally:
            self.cancel_requests()

    def cancel_requests(self) -> None:
        self._answer = None
        for request in self._requests:
            request.cancel()

    async def session_update(self, session_id: str, update: object, **_: object) -> None:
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
                step.note(actions=is_new, doing=answer.learn(update).get("title", ""))
                if len(answer.tools) > _MOST_CALLS:
                    self.objection = f"its turn has more than {_MOST_CALLS:,} tool calls"
            case schema.UsageUpdate(cost=schema.Cost(currency="USD", amount=amount)) if session_id == answer.session:
                answer.session_dollars = amount
            case _:
                step.note()

    async def request_permission(
        self, options: list[schema.PermissionOption], tool_call: schema.ToolCallUpdate, **_: object
    ) -> schema.RequestPermissionResponse:
        """Never "always": an agent would keep that beyond the task, and some write it into their settings."""
        wanted = None
        if answer := self._answer:
            asking = asyncio.create_task(answer.turn.step.ask(_action(answer, tool_call)))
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
    """An agent's output, which ends once its client objects. The SDK would gather a line of any length."""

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
        """A pipe that is full would never be closed."""
        while await self._output.read(LONGEST_LINE):
            pass


def _action(answer: Answer, call: schema.ToolCallUpdate) -> Action:
    """All of the tool's input is shown, so that nothing is approved unseen."""
    known = answer.learn(call)
    given, title = dict(known["input"]), known.get("title", "")
    directory, reason = _popped(given, _DIRECTORY), _popped(given, _REASON)
    command = given.pop("command", title)
    lines = [shlex.join(map(str, command)) if isinstance(command, list) else str(command)]
    diffs = [_diff(each) for each in call.content or () if isinstance(each, schema.FileEditToolCallContent)]
    lines += diffs or [f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in given.items()]
    shown, tool = "\n".join(lines), known.get("name") or (known["first_title"] or title).partition(" ")[0]
    return Action(kind_of(known.get("kind"), tool, shown), shown, directory or str(answer.turn.directory), reason)


def _popped(given: dict[str, Any], keys: tuple[str, ...]) -> str:
    return next((str(given.pop(key)) for key in keys if key in given), "")


def _diff(edit: schema.FileEditToolCallContent) -> str:
    old, new = (edit.old_text or "").splitlines(), edit.new_text.splitlines()
    if max(len(old), len(new)) <= _MOST_COMPARED:
        return "\n".join(difflib.unified_diff(old, new, edit.path, edit.path, lineterm=""))
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    heading = f"--- {edit.path}\n+++ {edit.path}\n@@ -{head + 1},{len(old)} +{head + 1},{len(new)} @@"
    return "\n".join([heading, *(f"-{line}" for line in old), *(f"+{line}" for line in new)])


def _alike(old: list[str], new: list[str]) -> int:
    """How many lines they begin with in common."""
    return sum(takewhile(bool, map(eq, old, new)))
