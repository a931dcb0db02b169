"""Tries a model as the bots use it: in words, with a tool, and for structured output. For `threadcrew doctor`."""

from pydantic import BaseModel

from threadcrew.bots.asking import Prompt, spec_of, tool_name
from threadcrew.bots.model_session import ModelSession
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.transcripts import Turn
from threadcrew.domain.trials import Trial
from threadcrew.prompts.fences import fenced
from threadcrew.prompts.texts import TEXTS

_WORDS = TEXTS["trial"]


class LookUpTide(BaseModel):
    """Gives the time of the next high tide."""

    port: str


class Sum(BaseModel):
    """Your answer."""

    total: int


async def run(session: ModelSession) -> Trial:
    reply, opens_think = await session.try_reasoning()
    if reply.failure:
        return Trial(words=reply.failure.reason)
    return Trial(tool=await _with_a_tool(session), form=await _for_a_form(session), opens_think=opens_think)


async def _with_a_tool(session: ModelSession) -> Phrase | None:
    """Both halves count: some servers make a call, and then refuse its output."""
    prompt = Prompt(_WORDS["system"], fenced("request", _WORDS["tool"]), (spec_of(LookUpTide),))
    reply = await session.ask(prompt)
    if reply.failure:
        return reply.failure.reason
    if reply.tool != tool_name(LookUpTide):
        return phrase("reason.model_no_call")
    calls = (call.but(id=f"call{n:05d}", output=_WORDS["tide"]) for n, call in enumerate(reply.calls))
    reply = await session.ask(prompt._replace(turns=(Turn(reply.text, tuple(calls), reply.reasoning),)))
    return reply.failure.reason if reply.failure else None


async def _for_a_form(session: ModelSession) -> Phrase | None:
    reply = await session.ask(Prompt(_WORDS["system"], fenced("request", _WORDS["form"]), output=Sum))
    if reply.failure:
        return reply.failure.reason
    parsed = reply.parsed(Sum)
    return parsed if isinstance(parsed, Phrase) else None
