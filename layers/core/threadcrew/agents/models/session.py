"""Gets one whole, readable reply out of one model, with as many requests as that takes."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from threadcrew.agents.models import context_fit
from threadcrew.agents.models.request import Asker, Cause, Listener, ModelFailure, Prompt, Reply
from threadcrew.domain.phrases import phrase
from threadcrew.domain.settings import Model, ModelKey
from threadcrew.domain.task.result_checks import MAX_RESULT_CHARS
from threadcrew.domain.task.transcripts import Turn
from threadcrew.domain.text import reasoning
from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.domain.text.reasoning import depends_on_template, without_reasoning
from threadcrew.domain.text.written_calls import WrittenCalls, written_calls
from threadcrew.prompts import trial
from threadcrew.prompts.texts import TEXTS

Listen = Callable[[bool | None, str], Listener | None]
"""Makes a listener for one request, given `opens_think` and the answer so far."""

_WORDS = TEXTS["replies"]
_CONTINUATIONS = 2
_BREAK_WITHIN = 500
_OPENING = 100


def known_to_open_think(model: Model, by_trial: Callable[[Model], bool | None] = lambda _: None) -> bool | None:
    """Whether a model's replies begin inside its reasoning. Never learnt from an answer, which a user can steer."""
    if model.opens_think is not None:
        return model.opens_think
    by_name = reasoning.opens_think(model.name)
    if model.is_at_its_provider and not by_name:
        return False
    tried = by_trial(model)
    return by_name if tried is None else tried


def opens_think_in(replies: Sequence[Reply]) -> bool | None:
    """Infer `opens_think` from the replies to trial requests. None if the first failed or was cut off."""
    found = [
        reasoning.opens_think_by_trial(reply.text, is_cut_off=reply.cut_off, reasons_apart=reply.has_thoughts)
        for reply in replies
    ]
    return any(found) or (None if replies[0].failure else found[0])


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
        self._models, self._name, self.model, self._key = models, name, model, key
        self.opens_think = opens_think
        self._listen = listen

    async def ask(self, prompt: Prompt) -> Reply:
        reply = await (self._ask_for_form(prompt) if prompt.output else self._ask_for_words_or_calls(prompt))
        if not (reply.failure or reply.calls or reply.text.strip()) and (reply.cut_off or reply.filtered):
            key = "reason.model_token_limit" if reply.cut_off else "reason.model_filtered"
            return Reply(failure=ModelFailure(phrase(key, model=self._name), Cause.HOPELESS))
        return reply

    async def try_words(self, *, after_a_tool: bool = False) -> Reply:
        """Send a trial request, ignoring the model's own `max_tokens`, and return the raw reply.

        Some templates open the reasoning only after a tool's output.
        """
        prompt = Prompt(TEXTS["trial"]["system"], trial.PLAIN)
        if after_a_tool:
            prompt = Prompt(prompt.system, trial.WITH_A_TOOL, (trial.TOOL,), turns=(Turn("", (trial.CALL,)),))
        for max_tokens in reasoning.TRIAL_TOKENS:
            reply = await self._models.ask(self.model.replace(max_tokens=max_tokens), self._key, prompt)
            if reply.failure or opens_think_in([reply]) is not None:
                break
        return reply

    async def _ask_for_form(self, prompt: Prompt) -> Reply:
        """Ask for structured output by a tool, and else by JSON schema: some chat templates hide tools."""
        reply, model = (await self._read(prompt))[0], self.model
        may_hide_tools = model.provider == "openai" and not model.is_at_its_provider
        if not (reply.is_prose and may_hide_tools and model.structured_output == "tool"):
            return reply
        self.model = model.replace(structured_output="json_schema")
        second = (await self._read(prompt))[0]
        if second.failure or second.is_prose:
            self.model = model
            return reply
        return second

    async def _ask_for_words_or_calls(self, prompt: Prompt) -> Reply:
        """Ask for text or tool calls. Retry once after a faulty reply, and continue an answer that is cut off."""
        reply, fault = await self._read(prompt)
        if fault and reply.asked:
            reply, fault = await self._read(_followed_by(reply.asked, reply.text, _WORDS[fault]))
            reply = _without_its_call(reply) if fault and fault != "unclear_tag" else reply
        return await self._continued(reply)

    async def _continued(self, first: Reply) -> Reply:
        """Continue an answer that hit the provider's token limit. A configured `max_tokens` is final."""
        reply, sent = first, 0
        for _ in range(0 if self.model.max_tokens else _CONTINUATIONS):
            if not (reply.cut_off and reply.text.strip() and reply.asked):
                break
            so_far = _up_to_a_break(reply.text)
            more, fault = await self._read(_followed_by(reply.asked, so_far[sent:], _WORDS["go_on"]), so_far)
            has_begun_again = more.text.startswith(first.text[:_OPENING], len(so_far))
            if more.failure or fault or has_begun_again or not len(reply.text) <= len(more.text) <= MAX_RESULT_CHARS:
                break
            reply, sent = more, len(so_far)
        if reply.asked and first.asked:  # the transcript gets the answer as one turn
            return reply._replace(asked=reply.asked._replace(turns=first.asked.turns))
        return reply

    async def _read(self, prompt: Prompt, so_far: str = "") -> tuple[Reply, str | None]:
        """Send a request, and return `so_far` plus the reply, with reasoning removed and written calls parsed.

        For a faulty reply, also return the key of the text that tells the model so. The fault then stays in the reply.
        """
        reply = await self._request(prompt, so_far)
        if not reply.failure and self._needs_trial(reply) and (failure := await self._learn_by_trial(prompt)):
            reply = Reply(failure=failure)
        if reply.failure:
            return reply, None
        is_open = bool(self.opens_think) and not reply.has_thoughts
        text = without_reasoning(reply.text, is_open, is_whole=not reply.cut_off)
        is_unclear = (
            self._needs_trial(reply) and without_reasoning(reply.text, None, is_whole=not reply.cut_off) != text
        )
        is_unclosed = is_open and not without_reasoning(reply.text, True, is_whole=False)
        reply = reply._replace(text=so_far + text)
        written = written_calls(reply.text, _tools_of(prompt))
        if fault := _fault_in_calls(reply, written, prompt) or (is_unclear and not reply.calls and "unclear_tag"):
            return reply, fault
        if written.calls or written.is_broken:
            reply = reply._replace(text=written.text, calls=reply.calls or written.calls)
        if reply.calls and (is_unclear or is_unclosed):  # the model then sees that it has said nothing yet
            reply = reply._replace(text=so_far)
        return reply, None

    async def _learn_by_trial(self, prompt: Prompt) -> ModelFailure | None:
        """Learn `opens_think` from a trial request. Return a failure if the trial does not decide."""
        tried = await self.try_words(after_a_tool=any(turn.calls for turn in prompt.turns))
        if (opens_think := opens_think_in([tried])) is None:
            return tried.failure or ModelFailure(phrase("reason.model_may_reason", model=self._name), Cause.HOPELESS)
        self.opens_think = opens_think or None  # only the full trial, which uses a tool too, declares a model safe
        return None

    def _needs_trial(self, reply: Reply) -> bool:
        is_unknown = self.opens_think is None and not reply.has_thoughts
        return is_unknown and depends_on_template(reply.text, is_whole=not reply.cut_off)

    async def _request(self, prompt: Prompt, so_far: str) -> Reply:
        """Send a prompt. If the provider refuses its length, reasoning or forced tool, retry without that."""
        prompt = context_fit.within_context(prompt, self.model)
        while True:
            is_streamed = self.model.streaming and not prompt.output
            listener = self._listen(self.opens_think, so_far) if self._listen and is_streamed else None
            reply = await self._models.ask(self.model, self._key, context_fit.trimmed(prompt), listener)
            failure = reply.failure
            if failure and (adjusted := _adjusted(prompt, failure)):
                prompt = adjusted
            elif failure and failure.cause is Cause.TOO_LONG:
                return Reply(failure=failure._replace(reason=phrase("reason.model_context", model=self._name)))
            else:
                return reply._replace(asked=prompt)


def _adjusted(prompt: Prompt, failure: ModelFailure) -> Prompt | None:
    if failure.cause is Cause.TOO_LONG or (failure.status == 413 and not prompt.media):
        return context_fit.shorter(prompt)
    if failure.cause is Cause.STALE_REASONING and prompt.trim.reasoning_from < len(prompt.turns):
        return prompt._replace(trim=prompt.trim.replace(reasoning_from=len(prompt.turns)))
    if failure.cause is Cause.CANNOT_FORCE and prompt.output and prompt.forces_output:
        return prompt._replace(forces_output=False)
    return None


def _fault_in_calls(reply: Reply, written: WrittenCalls, prompt: Prompt) -> str | None:
    if reply.cut_off and (reply.calls or written.calls or written.is_broken):
        return "call_cut_off"
    if written.is_broken and not reply.calls:
        return "call_broken"
    return "no_such_tool" if written.calls and not (reply.calls or prompt.callable_tools) else None


def _without_its_call(reply: Reply) -> Reply:
    """Keep the text around a call that is faulty for the second time, unless the reply was cut off."""
    words = "" if reply.cut_off else strip_protocol(written_calls(reply.text, _tools_of(reply.asked)).text)
    if words or reply.cut_off:
        return reply._replace(text=words, calls=(), lacks_a_call=True)
    return Reply(failure=ModelFailure(phrase("reason.only_protocol")))


def _tools_of(prompt: Prompt | None) -> dict[str, dict[str, Any]]:
    return {tool.name: tool.schema for tool in prompt.callable_tools} if prompt else {}


def _followed_by(prompt: Prompt, text: str, note: str) -> Prompt:
    return prompt._replace(turns=(*prompt.turns, Turn(text, (), note=note)))


def _up_to_a_break(text: str) -> str:
    """Drop the unfinished last line, or else the last word, and keep the white space before it.

    The model then goes on from a clean start, and we need not rely on it to begin with a space or an indentation.
    """
    breaks = (re.search(pattern, text[-_BREAK_WITHIN:]) for pattern in (r"\n[ \t]*(\S.*\s*)\Z", r" (\S+\s*)\Z"))
    return next((text.removesuffix(found[1]) for found in breaks if found), text)
