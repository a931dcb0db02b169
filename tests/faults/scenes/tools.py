"""The scene of a bot in Lambda that makes several writing calls in a reply, and repeats a call whose answer was lost.

The server must get each call once, and only if Alice has approved it. A repeat needs her `continue` and an approval of
its own. A receipt must be true, and the tool's key must not leak. The MCP client is the real one, and its server a
stand-in without a socket.
"""

import json
import re
from collections import Counter
from functools import partial
from itertools import count
from typing import NamedTuple
from unittest.mock import patch

import httpx2

import threadcrew.agents.tools.clients.mcp_servers  # noqa: F401  before the schedule, as an import may use up randomness
from tests.fakes.models import Use, Uses
from tests.fakes.slack import TOKEN
from tests.faults.chaos import Crash
from tests.faults.scenes.scene import Scene
from tests.simulation import BOTS
from threadcrew.agents.tools.clients import http

KEY = "tracker-key-of-the-faults"
IN_DOUBT = "nobody knows whether"
WRITING = "close", "archive"


class Closing(NamedTuple):
    mark: str
    incident: int
    call: str
    """Names the model's one wish for it."""
    tool: str


class Tracker:
    """An MCP server with no socket, behind the real client. The answer to a call that writes may be lost."""

    def __init__(self, chaos):
        self._chaos, self.closings, self.heard = chaos, [], []

    def respond(self, request):
        if request.method != "POST":
            return httpx2.Response(405)
        self.heard.append(message := json.loads(request.content))
        if "id" not in message:
            return httpx2.Response(202)
        self._pass("before a tool's request")
        known = len(self.closings)
        body = self._answer(message["method"], message.get("params", {}))
        self._pass("after a tool's request")
        if len(self.closings) > known and self._chaos.strikes("doubt"):
            self._chaos.note("tool's answer lost")
            self._chaos.current.is_dead |= self._chaos.chance.random() < 0.5  # with the function that waited for it
            return httpx2.Response(502, text="bad gateway")
        return httpx2.Response(200, json={"jsonrpc": "2.0", "id": message["id"], **body})

    def close(self, tool, fields):
        self.closings.append(Closing(fields["mark"].rstrip("."), fields["incident"], fields["call"].rstrip("."), tool))

    def _pass(self, point):
        """A crash ends the function at its next call, outside the client's task groups."""
        try:
            self._chaos.point(point)
        except Crash:
            raise httpx2.ReadError("the caller is gone") from None

    def _answer(self, method, params):
        match method, params.get("name"):
            case "initialize", _:
                about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "tracker", "version": "1"}}
                return {"result": about | {"protocolVersion": params["protocolVersion"]}}
            case "tools/list", _:
                tools = [{"name": name, "inputSchema": {"type": "object"}} for name in ("list", *WRITING)]
                return {"result": {"tools": tools}}
            case "tools/call", "list":
                return _text(f"open for {KEY}")
            case "tools/call", tool if tool in WRITING:
                self.close(tool, params["arguments"])
                return _text("closed")
        return {"error": {"code": -32601, "message": "no such method"}}


class Tools(Scene):
    """The model closes or archives incidents, in one reply or two. It repeats a call in doubt, which it should not."""

    requests = ("@operator", ["operator"]), ("@operator", ["operator"]), ("@operator @editor", ["operator", "editor"])
    most_requests = 2

    def set_up(self):
        self.tracker, self._calls, self._unasked = Tracker(self.chaos), count(), []
        self._spent = {}
        """By mark: the `continue`s that had been carried out before its first call was wished for."""
        server = self.serve() | {"read_only": ["list"]}
        self.crew.configure(mcp={"tracker": server}, bots=BOTS | {"operator": {"tools": ["tracker"]}})

    def serve(self):
        """Makes the tracker reachable, and returns its configuration."""
        client = partial(http.client, over=httpx2.MockTransport(self.tracker.respond))
        self.schedule.enter_context(patch.object(http, "client", client))
        return {"url": "https://tracker.invalid/mcp", "api_key": KEY}

    def moves(self):
        agree = partial(self.people.press_shown, "Approve", "Approve", "Allow for this task")
        pace = {self.schedule.let_time_pass: 1, self.schedule.wait_if_idle: 25, self.people.command: 1}
        return pace | {agree: 25, self.people.press: 6, self.people.continue_if_paused: 15}

    def reply(self, call, turn):
        if "tracker__close" not in call.tools:
            return None
        if not call.outputs:
            self._spent.setdefault(turn.mark, [each for each in self.people.continues() if each.is_acknowledged])
            return Uses(Use("tracker__list"), *(self._close(turn, n) for n in range(self.chance.choice([1, 1, 2, 3]))))
        doubts = [IN_DOUBT in output for output in call.outputs]
        is_given_up = (
            turn.attempt < self.crew.store.tasks.get(turn.task).attempts
        )  # it may ask a model, and nothing more
        if any(doubts) and not is_given_up and self.people.continues() == self._spent[turn.mark]:
            self._unasked.append(turn.mark)
        fresh = len(doubts) - 1  # an incident's number is the position of the first call about it
        if any(doubts) and len(doubts) < 6:
            others = [self._close(turn, fresh)] if self.chance.random() < 0.5 else []
            return Uses(*others, self._close(turn, doubts.index(True) - 1))
        return Uses(self._close(turn, fresh), self._close(turn, fresh + 1)) if len(doubts) == 2 else None

    def breaches(self, seen):
        # In the order of the wishes: a frozen function's call may arrive after the repeat that Alice has approved.
        closings = sorted(self.tracker.closings, key=lambda each: int(each.call.removeprefix("wish")))
        yield from ((2, f"{each} was made {n} times") for each, n in Counter(closings).items() if n > 1)
        for position, each in enumerate(closings):
            is_approved = seen.pressed("Approve", each.call) or seen.pressed("Allow for this task", each.call)
            allowed = (text for label, text in self.people.alice_pressed if label == "Allow for this task")
            if not (is_approved or any(f"{each.mark}." in text and f"tracker.{each.tool}" in text for text in allowed)):
                yield 6, f"{each} was made without its author's approval"
            is_repeat = any(earlier[:2] == each[:2] for earlier in closings[:position])
            if is_repeat and not (is_approved and seen.continues(each.mark)):
                yield 2, f"{each} repeats a call without anyone's word"
        yield from ((2, f"{mark} may have acted, and went on without anyone's word") for mark in self._unasked)
        for turn in seen.turns:
            if turn.seen.count("\nclosed\n") > sum(each.mark == turn.mark for each in closings):
                yield 3, f"{turn.mark} was told of a call that was never made"
        yield from ((3, untruth) for post in seen.posts for untruth in _untruths(post.text, closings))
        if KEY in repr([seen.turns, seen.posts, [record.__dict__ for record in self.schedule.log]]):
            yield 7, "the tool's key reached a model, a post or the log"
        if TOKEN in repr(self.tracker.heard):
            yield 7, "a platform token reached the tool"

    @property
    def counts(self):
        return {"calls of a tool that writes": len(self.tracker.closings)}

    def _close(self, turn, incident):
        tool = f"tracker__{WRITING[incident % 2]}"
        return Use(tool, mark=f"{turn.mark}.", incident=incident, call=f"wish{next(self._calls)}.")


def _untruths(text, closings):
    """Where a post, if it is a receipt, disagrees with what the server has seen."""
    made = {each.call for each in closings}
    outcomes = re.findall(r"tracker\.\w+: (.+)", text.replace("*", ""))
    for call, outcome in zip(re.findall(r"wish\d+", text) if outcomes else (), outcomes, strict=True):
        if outcome == ("not made" if call in made else "done"):
            yield f"the receipt of {call} says: {outcome}"


def _text(text):
    return {"result": {"content": [{"type": "text", "text": text}]}}
