"""Words for one person alone, which go to their direct chat."""

from threadcrew.domain.messages.message import Address
from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.phrases import Phrase
from threadcrew.domain.task.effects import Elsewhere
from threadcrew.platforms import direct_chat_beside


def for_person(asked_in: Address, person: str, words: Phrase) -> Elsewhere:
    """If the platform refuses the post, the conversation that asked is told so, without the words (guarantee 9)."""
    direct = direct_chat_beside(asked_in, person)
    return Elsewhere(direct, Notice(words, asked_in=None if direct == asked_in else asked_in))
