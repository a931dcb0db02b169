"""A scripted model. `providers/` puts it behind the wire protocols of OpenAI, Anthropic and Bedrock."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from tests.fakes.prompts import texts_in
from threadcrew.agents.models.request import Cause, ModelFailure, Reply
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task.transcripts import ToolCall
from threadcrew.domain.text.redaction import redact

KEY = "model-key-of-the-tests"
THOUGHT, SIGNATURE = "THE-THOUGHT", "THE-SIGNATURE"


@dataclass
class Call:
    system: str
    user: str
    """All of the conversation up to the request, the model's own earlier answers too."""
    tools: tuple = ()
    """The names of the tools on offer, or of the form that the answer must have."""
    size: int = 0
    earlier: tuple = ()
    """The texts of the turns before the request's: the user's and the model's own, in turn."""
    media: tuple = ()
    """The bytes of its images and PDFs."""
    outputs: tuple = ()
    """Of the tools that it has called so far."""
    reasoning: tuple = ()
    """Of each earlier turn, where there is no wire in between."""
    notes: tuple = ()
    """What it was told after the request, other than by a tool."""

    @property
    def bot(self):
        """The concierge's report counts as a bot of its own."""
        return "report" if "final_report" in self.tools else re.match(r"You are (\S+),", self.system)[1]

    @property
    def request(self):
        return texts_in("request", self.user)[-1]


@dataclass
class CutOff:
    text: str


class Slowly:
    """An answer in pieces. A number between them is so many seconds, and a function is called at that point."""

    def __init__(self, *pieces):
        self.pieces = pieces

    def text(self, wait):
        for piece in self.pieces:
            if isinstance(piece, str):
                yield piece
            else:
                piece() if callable(piece) else wait(piece)


class Use:
    """A call of a tool."""

    def __init__(self, tool, /, **arguments):
        self.tool, self.arguments = tool, arguments
        self.uses, self.text = [self], ""


class Uses:
    """Several calls in one reply, or words with a call."""

    def __init__(self, *uses, text=""):
        self.uses, self.text = uses, text


class Refuse:
    """An HTTP error in a server's own words."""

    def __init__(self, status, message="scripted failure", retry_after=None):
        self.status, self.message, self.retry_after = status, message, retry_after

    @property
    def failure(self):
        """With no wire in between, only the status counts. `contract/test_model_errors.py` has the rest."""
        is_passing = self.status == 429 or self.status >= 500
        cause = Cause.UNAVAILABLE if is_passing else Cause.BAD_KEY if self.status in (401, 403) else Cause.OTHER
        reason = phrase("reason.model_refused", status=self.status, detail=self.message)
        return ModelFailure(reason, cause, self.status, self.message, self.retry_after or 0)


BROKEN = 409
"""A status that neither passes by itself nor blames the request, so each one costs the step an attempt."""


REPORT = {"result": "THE-RESULT", "conflicts": "THE-CONFLICTS", "contributions": "THE-CREDITS", "next_steps": "NEXT"}


def echo(call):
    if call.bot == "doctor" and call.tools and not call.outputs:
        return Use("sum", total=5) if "sum" in call.tools else Use("look_up_tide", port="Dover")
    if call.bot in ("checker", "report"):
        return Use("verdict", finding="done") if call.bot == "checker" else Use("final_report", **REPORT)
    return f"{call.bot} answers: {call.request}"


class Script:
    """`reply(call)` gives a text, one of the classes above or an HTTP status. Replies queued for a bot go first."""

    def __init__(self):
        self.calls = []
        self.reply = echo
        self._queued = {}

    def queue(self, bot, *replies):
        self._queued.setdefault(bot, []).extend(replies)

    def answer(self, call):
        self.calls.append(call)
        reply = self._queued[call.bot].pop(0) if self._queued.get(call.bot) else self.reply
        reply = reply(call) if callable(reply) else reply
        return Refuse(reply) if isinstance(reply, int) else reply

    async def reply_to(self, prompt, key, price, hear, wait):
        """With no wire in between. `hear` gets each piece of a slow answer and returns it."""
        earlier = tuple(text for each in prompt.history for text in (each.messages, each.answer))
        call = Call(
            prompt.system,
            "\n\n".join((*earlier, prompt.user)),
            tuple(tool.name for tool in prompt.callable_tools),
            earlier=earlier,
            media=tuple(content for _, content in prompt.media),
            outputs=tuple(call.output for turn in prompt.turns for call in turn.calls),
            reasoning=tuple(turn.reasoning for turn in prompt.turns),
            notes=tuple(turn.note for turn in prompt.turns if turn.note),
        )
        reply = self.answer(call)
        if hasattr(reply, "__await__"):
            reply = await reply
        if isinstance(reply, Slowly):
            with ThreadPoolExecutor(1) as elsewhere:  # Telegram's library needs an event loop of its own
                reply = elsewhere.submit("".join, map(hear, reply.text(wait))).result()
        if isinstance(reply := Refuse(reply) if isinstance(reply, int) else reply, Refuse):
            return Reply(failure=reply.failure)
        if calls := tuple(ToolCall(id_, use.tool, json.dumps(use.arguments)) for id_, use in uses_of(reply)):
            return Reply(reply.text, calls, tokens=120, dollars=price, reasoning=THOUGHT)
        if isinstance(reply, CutOff):
            return Reply(reply.text, cut_off=True)
        return Reply(redact(reply, key.secrets), tokens=120, dollars=price)

    @property
    def bots(self):
        """Who was asked, apart from the check of each planned result."""
        return [call.bot for call in self.calls if call.bot != "checker"]

    def last(self, bot):
        return [call for call in self.calls if call.bot == bot][-1]


class Gate:
    """A reply that is held until the test lets it go."""

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()

    def __call__(self, call):
        self.reached.set()
        self.opened.wait(120)
        return echo(call)


def uses_of(reply):
    """Like some servers, it counts its ids afresh in each reply."""
    return [(f"t{number}", use) for number, use in enumerate(getattr(reply, "uses", ()), 1)]
