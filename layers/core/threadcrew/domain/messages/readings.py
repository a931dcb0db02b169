"""What a step has read beyond its conversation. None of it is stored, except in that step's transcript."""

import re

from threadcrew.domain.messages.lines import Line
from threadcrew.domain.phrases import Phrase
from threadcrew.domain.record import Record

ROOM_TOOLS = ("read_room", "search_messages")
MOST_LINKS = 5
LONGEST_WAIT_S = 5
"""A rate limit that lasts longer ends a reading."""


class Span(Record, frozen=True):
    """The time from `since` up to, but without, `until`."""

    since: float
    until: float

    def has(self, moment: float) -> bool:
        return self.since <= moment < self.until


class Passage(Record, frozen=True):
    line: Line
    link: str = ""
    """Empty where the platform has no link to the message."""


class Excerpt(Record, frozen=True):
    """Messages of one conversation, oldest first."""

    passages: tuple[Passage, ...]
    room: str = ""
    """The room's name. Empty for the room that asked."""
    is_thread: bool = False
    title: str = ""


class Reading(Record, frozen=True):
    excerpts: tuple[Excerpt, ...] = ()
    gaps: tuple[Phrase, ...] = ()
    """What was not covered. Each key has words for the model and words for the room."""
    stopped_at: float = 0
    """The span's messages before this time were not covered."""
    retry_at: float = 0
    """The platform has asked not to be read until this time."""


class Coverage(Record, frozen=True):
    """What an attempt's readings have used and left out so far."""

    count: int = 0
    retry_at: float = 0
    gaps: tuple[Phrase, ...] = ()
    stops: dict[str, float] = {}
    """`Reading.stopped_at`, by a digest of the room and the words."""


def links_to(message_id: str, text: str) -> bool:
    """Whether a text may have a link to a message. On every platform such a link's path ends in the id's digits."""
    return bool(message_id) and re.search(rf"/p?{re.escape(message_id.replace('.', ''))}\b", text) is not None
