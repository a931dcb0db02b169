"""Gets one whole, readable reply out of one model, with as many requests as that takes."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from threadcrew.bots import trimming
from threadcrew.bots.asking import Asker, Cause, Failure, Listener, Prompt, Reply
from threadcrew.domain import reasoning
from threadcrew.domain.acceptance import MAX_RESULT_CHARS
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.protocol import strip_protocol
from threadcrew.domain.reasoning import may_begin_inside_reasoning, without_reasoning
from threadcrew.domain.settings import Model, ModelKey
from threadcrew.domain.transcripts import Turn
from threadcrew.domain.written_calls import written_calls
from threadcrew.prompts.fences import fenced
from threadcrew.prompts.texts import TEXTS

Listen = Callable[[bool | None, str], Listener | None]
"""Gives a listener for one request, from what is known of the model's reasoning and the answer so far."""

_WORDS = TEXTS["replies"]
_CONTINUATIONS = 2
_SEAM_WITHIN = 500
_OPENING = 100


def known_to_open_think(model: Model, by_trial: Callable[[Model], bool | None] = lambda _: None) -> bool | None:
    """Whether a model's replies begin inside its reasoning. An answer to a person never decides this."""
    if model.opens_think is not None:
        return model.opens_think
    by_name = reasoning.opens_think(model.name)
    if model.is_at_its_provider and not by_name:
        return False
    tried = by_trial(model)
    return by_name if tried is None else tried


def opens_think_in(replies: Sequence[Reply]) -> bool | None:
    """What the replies to questions of our own show. None if the first, plain one has not come whole."""
    if any(may_begin_inside_reasoning(reply.text) and not reply.has_thoughts for reply in replies):
        return True
    return None if replies[0].failure or (replies[0].cut_off and not replies[0].has_thoughts) else False


class ModelSession:
    def __init__(
        self,
        models: Asker,
        name: str,
        model: Model,
        key: ModelKey,
        opens_think: bool | None,
        listen: Listen | None = None,
    ) -> None:
        self._models, self._name, self._model, self._key = models, name, model, key
        self._opens_think = opens_think
        self._listen = listen

    async def ask(self, prompt: Prompt) -> Reply:
        """Asks once more for a tool call that is cut off or unreadable, and continues an answer that is cut off."""
        reply, fault = await self._read(prompt)
        if fault and reply.asked and not prompt.output:  # whoever asks for a form sends a faulty one back
            reply, fault = await self._read(_followed_by(reply.asked, reply.text, _WORDS[fault]))
            reply = _without_its_call(reply) if fault else reply
        if reply.failure or reply.calls:
            return reply
        if not reply.text.strip() and (reply.cut_off or reply.filtered):
            key = "reason.model_token_limit" if reply.cut_off else "reason.model_filtered"
            return _hopeless(phrase(key, model=self._name))
        return reply if prompt.output else await self._continued(reply)

    async def try_words(self) -> Reply:
        """Puts a plain question of our own, and gives the reply as it comes, with room for any reasoning."""
        prompt = Prompt(TEXTS["trial"]["system"], fenced("request", TEXTS["trial"]["plain"]))
        return await self._models.ask(self._model.but(max_tokens=None), self._key, prompt)

    async def _continued(self, reply: Reply) -> Reply:
        """An answer that reaches a configured `max_tokens` is as long as it is meant to be."""
        for _ in range(0 if self._model.max_tokens else _CONTINUATIONS):
            if not (reply.cut_off and reply.asked):
                break
            so_far = _up_to_a_seam(reply.text)
            written = sum(len(turn.text) for turn in reply.asked.turns if turn.note == _WORDS["go_on"])
            more, fault = await self._read(_followed_by(reply.asked, so_far[written:], _WORDS["go_on"]), so_far)
            if more.calls and not fault:
                return more
            text = so_far + more.text
            has_begun_again = more.text.startswith(reply.text[:_OPENING])
            if fault or has_begun_again or not len(reply.text) <= len(text) <= MAX_RESULT_CHARS or more.failure:
                break
            reply = more._replace(text=text)
        return reply

    async def _read(self, prompt: Prompt, so_far: str = "") -> tuple[Reply, str | None]:
        """The reply without its reasoning, and with the calls that it wrote as text.

        Also names a fault in a call. The text then still has that call, for the model to see.
        """
        reply = await self._request(prompt, so_far)
        if reply.failure:
            return reply, None
        reply = reply._replace(text=await self._without_reasoning(reply))
        written = written_calls(reply.text, _tools_of(prompt))
        if reply.cut_off and (reply.calls or written.calls or written.is_broken):
            return reply, "call_cut_off"
        if written.is_broken and not reply.calls:
            return reply, "call_broken"
        if written.calls and not (reply.calls or prompt.callable_tools):
            return reply, "no_such_tool"
        if written.calls or written.is_broken:
            return reply._replace(text=written.text, calls=reply.calls or written.calls), None
        return reply, None

    async def _without_reasoning(self, reply: Reply) -> str:
        def read(opens_think: bool | None) -> str:
            return without_reasoning(reply.text, opens_think, is_whole=not reply.cut_off)

        opens_think = False if reply.has_thoughts else self._opens_think
        if opens_think is None and read(True) != read(None):  # only the model's habit can tell what this text is
            opens_think = self._opens_think = opens_think_in([await self.try_words()]) or None
        return read(opens_think)

    async def _request(self, prompt: Prompt, so_far: str) -> Reply:
        """A refusal that names something in the request is answered by leaving that out."""
        prompt = trimming.within_context(prompt, self._model)
        while True:
            is_heard = self._model.streaming and not prompt.output
            listener = self._listen(self._opens_think, so_far) if self._listen and is_heard else None
            reply = await self._models.ask(self._model, self._key, trimming.trimmed(prompt), listener)
            failure = reply.failure
            if failure and (mended := _mended(prompt, failure)):
                prompt = mended
            elif failure and failure.cause is Cause.TOO_LONG:
                return Reply(failure=failure._replace(reason=phrase("reason.model_context", model=self._name)))
            else:
                return reply._replace(asked=prompt)


def _mended(prompt: Prompt, failure: Failure) -> Prompt | None:
    if failure.cause is Cause.TOO_LONG or (failure.status == 413 and not prompt.media):
        return trimming.shorter(prompt)
    if failure.cause is Cause.STALE_REASONING and prompt.trim.reasoning_from < len(prompt.turns):
        return prompt._replace(trim=prompt.trim.but(reasoning_from=len(prompt.turns)))
    if failure.cause is Cause.CANNOT_FORCE and prompt.output and prompt.forces_output:
        return prompt._replace(forces_output=False)
    return None


def _without_its_call(reply: Reply) -> Reply:
    """The words around a call that is faulty once again are still for people. A cut-off call has only a preface."""
    words = "" if reply.cut_off else strip_protocol(written_calls(reply.text, _tools_of(reply.asked)).text)
    if words or reply.cut_off:
        return reply._replace(text=words, calls=(), lacks_a_call=True)
    return Reply(failure=Failure(phrase("reason.only_protocol")))


def _tools_of(prompt: Prompt | None) -> dict[str, dict[str, Any]]:
    return {tool.name: tool.schema for tool in prompt.callable_tools} if prompt else {}


def _followed_by(prompt: Prompt, text: str, note: str) -> Prompt:
    return prompt._replace(turns=(*prompt.turns, Turn(text, (), note=note)))


def _up_to_a_seam(text: str) -> str:
    """Ends before the words of its last line, or else before its last word: no reply begins with white space."""
    seams = (re.search(pattern, text[-_SEAM_WITHIN:]) for pattern in (r"\n[ \t]*(\S.*\s*)\Z", r" (\S+\s*)\Z"))
    return next((text.removesuffix(seam[1]) for seam in seams if seam), text)


def _hopeless(reason: Phrase) -> Reply:
    return Reply(failure=Failure(reason, Cause.HOPELESS))
