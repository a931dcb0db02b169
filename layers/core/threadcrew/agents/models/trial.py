"""Tries a model as the bots use it: in words, with a tool, and for structured output."""

import asyncio
from contextlib import suppress

from pydantic import BaseModel

from threadcrew.agents.models.failover import session_with
from threadcrew.agents.models.request import Asker, Cause, Listener, Prompt, Reply
from threadcrew.agents.models.session import ModelSession, opens_think_in
from threadcrew.deployment import Deployment
from threadcrew.domain.bots.trials import Trial
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import Model, ModelKey
from threadcrew.domain.task.transcripts import Turn
from threadcrew.prompts import trial as requests
from threadcrew.prompts.fences import fenced
from threadcrew.prompts.texts import TEXTS

_WORDS = TEXTS["trial"]
_WITHIN_S = 110  # the command waits for two minutes


class Sum(BaseModel):
    """Your answer."""

    total: int


class _Recorder:
    """Records the raw replies, from which `opens_think` is inferred."""

    def __init__(self, models: Asker) -> None:
        self._models = models
        self.replies: list[Reply] = []

    async def ask(self, model: Model, key: ModelKey, prompt: Prompt, listener: Listener | None = None) -> Reply:
        self.replies.append(await self._models.ask(model, key, prompt, listener))
        return self.replies[-1]


async def run(deployment: Deployment, models: Asker, name: str) -> Trial:
    recorder = _Recorder(models)
    if isinstance(session := session_with(deployment, recorder, name), Phrase):
        return Trial(words=session)
    too_slow = phrase("reason.model_timeout")
    trial, covers_tools = Trial(too_slow, too_slow, too_slow), False
    with suppress(TimeoutError):
        async with asyncio.timeout(_WITHIN_S):
            if failure := (words := await session.try_words()).failure:
                return Trial(words=failure.reason)
            recorder.replies = [words]  # and not an earlier try that was cut off
            trial = trial.replace(words=None)
            trial = trial.replace(tool=await _with_a_tool(session))
            covers_tools = _decides(await session.try_words(after_a_tool=True) if trial.tool else recorder.replies[-1])
            trial = trial.replace(form=await _for_a_form(session))
    opens_think = opens_think_in(recorder.replies) if recorder.replies else None
    return trial.replace(opens_think=opens_think if opens_think or covers_tools else None)


def _decides(after_a_tool: Reply) -> bool:
    """Whether this reply settles `opens_think` after a tool. It does if the server refuses tools' outputs."""
    failure = after_a_tool.failure
    return failure.cause is not Cause.UNAVAILABLE if failure else opens_think_in([after_a_tool]) is not None


async def _with_a_tool(session: ModelSession) -> Phrase | None:
    """Test a tool call and its output, since some servers make a call and then refuse the output."""
    prompt = Prompt(_WORDS["system"], requests.WITH_A_TOOL, (requests.TOOL,))
    reply = await session.ask(prompt)
    if reply.failure:
        return reply.failure.reason
    if reply.tool != requests.TOOL.name:
        return phrase("reason.model_no_call")
    calls = (call.replace(id=f"call{n:05d}", output=_WORDS["tide"]) for n, call in enumerate(reply.calls))
    reply = await session.ask(prompt._replace(turns=(Turn(reply.text, tuple(calls), reply.reasoning),)))
    return reply.failure.reason if reply.failure else None


async def _for_a_form(session: ModelSession) -> Phrase | None:
    reply = await session.ask(Prompt(_WORDS["system"], fenced("request", _WORDS["form"]), output=Sum))
    if reply.failure:
        return reply.failure.reason
    parsed = reply.parsed(Sum)
    return parsed if isinstance(parsed, Phrase) else None
