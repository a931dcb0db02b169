"""What a bot is told about a request that other bots have had before it."""

from threadcrew.domain.task.hand_overs import HandOvers
from threadcrew.prompts.fences import fenced, joined
from threadcrew.prompts.texts import TEXTS

_WORDS = TEXTS["decisions"]


def so_far(hand_overs: HandOvers) -> str:
    passed_on = hand_overs.by and _WORDS["handed_over"].format(bots=", ".join(hand_overs.by))
    return joined(passed_on, hand_overs.done and joined(_WORDS["done"], fenced("tool_output", hand_overs.done)))
