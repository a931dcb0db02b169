"""Makes a prompt fit a model's context. Older material is cut most, and the request itself never."""

import json
from bisect import bisect_right

from threadcrew.agents.models.request import Prompt
from threadcrew.domain.settings import Model
from threadcrew.domain.task.transcripts import Exchange, Turn
from threadcrew.prompts.truncation import LEAST_CHARS, SHARE_FOR_OLDER, capacity_of, cut, material_cut, tokens_in

_HEADROOM = 0.85
_AFTER_A_REFUSAL = 0.6


def trimmed(prompt: Prompt) -> Prompt:
    """The prompt as it is sent, with its `trim` applied."""
    trim = prompt.trim
    turns = [turn.replace(reasoning="") if n < trim.reasoning_from else turn for n, turn in enumerate(prompt.turns)]
    if (most := trim.most_chars) is None:
        return prompt._replace(turns=tuple(turns))
    older = int(most * SHARE_FOR_OLDER)
    for n, turn in enumerate(turns[: trim.turns]):
        turns[n] = _with_outputs_cut(turn, most if n == trim.turns - 1 else older)
    history = (Exchange(material_cut(each.messages, most), cut(each.answer, older)) for each in prompt.history)
    return prompt._replace(user=material_cut(prompt.user, most), history=tuple(history), turns=tuple(turns))


def within_context(prompt: Prompt, model: Model) -> Prompt:
    """Shorten a prompt that exceeds `context_tokens`. Some servers would silently drop its beginning."""
    if model.context_tokens is None:
        return prompt
    capacity = capacity_of(model.context_tokens, len(prompt.media), model.max_tokens)
    return prompt if _size(prompt) <= capacity else _shortened(prompt, capacity * _HEADROOM) or prompt


def overflows(prompt: Prompt, model: Model, context_tokens: int) -> bool:
    """Whether a prompt is too long for a context. One that cannot be shortened may use the answer's share too."""
    if _size(prompt) <= capacity_of(context_tokens, len(prompt.media), model.max_tokens):
        return False
    return estimated_tokens(prompt) > context_tokens or shorter(prompt) is not None


def estimated_tokens(prompt: Prompt) -> int:
    return tokens_in(_size(prompt), len(prompt.media))


def shorter(prompt: Prompt) -> Prompt | None:
    """Shorten a prompt that the provider refused as too long. Return None if nothing more can be cut."""
    return _shortened(prompt, _size(prompt) * _AFTER_A_REFUSAL)


def _shortened(prompt: Prompt, capacity: float) -> Prompt | None:
    def at_most(chars: int) -> Prompt:
        return prompt._replace(trim=prompt.trim.replace(most_chars=chars, turns=len(prompt.turns)))

    size = _size(prompt)
    fitting = bisect_right(range(int(size / SHARE_FOR_OLDER)), capacity, key=lambda chars: _size(at_most(chars)))
    shortened = at_most(max(fitting - 1, LEAST_CHARS))
    return shortened if _size(shortened) < size else None


def _size(prompt: Prompt) -> int:
    """Return the prompt's size in bytes, as it is sent."""
    sent = trimmed(prompt)
    texts = [sent.system, sent.user, *(each.messages + each.answer for each in sent.history)]
    texts += [f"{tool.name}{tool.description}{json.dumps(tool.schema)}" for tool in sent.callable_tools]
    for turn in sent.turns:
        texts += [turn.text, turn.note, *(call.arguments + (call.output or "") for call in turn.calls)]
    return sum(len(text.encode(errors="replace")) for text in texts)


def _with_outputs_cut(turn: Turn, most: int) -> Turn:
    return turn.replace(calls=tuple(call.replace(output=material_cut(call.output or "", most)) for call in turn.calls))
