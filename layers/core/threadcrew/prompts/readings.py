"""Messages from beyond a step's conversation, as a bot is shown them."""

from datetime import datetime, tzinfo

from threadcrew.domain.messages.readings import Excerpt, Passage, Reading
from threadcrew.prompts.fences import fenced, joined, quoted_name
from threadcrew.prompts.history import words_of
from threadcrew.prompts.texts import TEXTS

_WORDS = TEXTS["room"]


def text(reading: Reading, zone: tzinfo | None) -> str:
    """Return the messages by conversation, and then what was not covered."""
    gaps = [_WORDS[gap.key].format_map(gap.values) for gap in reading.gaps]
    if reading.stopped_at:
        gaps.append(_WORDS["onward"].format(until=datetime.fromtimestamp(reading.stopped_at, zone).isoformat()))
    found = [_excerpt(each, zone) for each in reading.excerpts]
    return joined(*found, gaps and "\n".join([_WORDS["not_covered"], *gaps])) or str(_WORDS["nothing"])


def time_of(moment: float, zone: tzinfo | None) -> str:
    return f"{datetime.fromtimestamp(moment, zone):%a %Y-%m-%d %H:%M}"


def _excerpt(excerpt: Excerpt, zone: tzinfo | None) -> str:
    kind = _WORDS["thread" if excerpt.is_thread else "no_thread"]
    title, room = excerpt.title and quoted_name(excerpt.title), excerpt.room and quoted_name(f"#{excerpt.room}")
    heading = " ".join(filter(None, [kind, title, room and _WORDS["in_room"].format(room=room)]))
    return "\n".join([f"{heading}:", *(_passage(each, zone) for each in excerpt.passages)])


def _passage(passage: Passage, zone: tzinfo | None) -> str:
    line = passage.line
    return fenced("message", words_of(line), line.speaker, f"{time_of(line.sent_at, zone)} {passage.link}".strip())
