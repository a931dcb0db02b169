"""A step's turns: its request, and then a further turn for the hints that came during each."""

from collections.abc import Awaitable, Callable

from threadcrew.prompts.fences import joined
from threadcrew.prompts.texts import TEXTS
from threadcrew.wire.messages import Hints, Outcome
from threadcrew_host.runtimes.contract import Turn
from threadcrew_host.steps.draft import Draft
from threadcrew_host.steps.steering import without_mark

_WORDS = TEXTS["hosts"]


async def take_turns(turn: Turn, take: Callable[[Turn], Awaitable[Outcome]]) -> Outcome:
    """Have `take` run each turn in the same session, and return all that the agent wrote as one outcome."""
    step, steering, so_far = turn.step, turn.step.steering, Outcome()
    hints = await _new_hints(turn)
    turn = turn._replace(hints=(hints.text,))
    while True:
        outcome = await take(turn)
        step.end_turn(outcome.tokens)
        so_far = _followed_by(so_far, outcome, hints)
        if outcome.error or step.over_limit.is_set() or not (hints := await _new_hints(turn)).text:
            return so_far.replace(question=steering.question, passed_to=steering.passed_to, waits=steering.waits)
        told = joined(hints.text, steering.take_back(), so_far.text and _WORDS["further_turn"])
        turn = turn._replace(hints=(*turn.hints, told))
        step.draft = Draft(step.draft.opens_think)


async def _new_hints(turn: Turn) -> Hints:
    """Take the hints that wait, with their files. If that fails the step does, and `continue` brings them."""
    hints = await turn.step.steering.take_hints()
    for file in hints.files:
        await turn.directories.add(file)
    return hints


def _followed_by(so_far: Outcome, outcome: Outcome, hints: Hints) -> Outcome:
    text = without_mark(outcome.text) if hints.text else outcome.text
    return outcome.replace(
        text=joined(so_far.text, text),
        tokens=0,  # the step counts them
        unread=tuple(dict.fromkeys((*so_far.unread, *outcome.unread))),
        is_shortened=so_far.is_shortened or outcome.is_shortened,
        is_withheld=so_far.is_withheld or outcome.is_withheld,
        set_aside=so_far.set_aside + (hints.ids if text != outcome.text else ()),
    )
