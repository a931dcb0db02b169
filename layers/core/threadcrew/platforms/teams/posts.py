"""The activities that carry our text, and how much of it fits one."""

import html
import json
import re
from collections.abc import Sequence

from threadcrew.domain.messages.message import Author, Mention
from threadcrew.platforms.contract import Part
from threadcrew.platforms.message_parts import split, utf16_length
from threadcrew.platforms.pings import with_mentions
from threadcrew.platforms.spans import Span, parse
from threadcrew.platforms.teams import MANIFEST, cards, markup
from threadcrew.platforms.teams.cards import Json

LONGEST = 20_000
_LARGEST_ACTIVITY = 36_000
"""In UTF-16 units. Teams promises to deliver 40,000, and the rest is kept for a mention and buttons."""
_LONGEST_NAME = 64
_LONGEST_SUMMARY = 120
_MARKUP_IN_A_CARD = re.compile(r"[\\*_`~\[\]<>&{}\r\n]")


def render(markdown: str, *, live: bool = False, people: Sequence[Mention] = ()) -> list[str]:
    def fits(spans: list[Span]) -> bool:
        part = Part(markup.as_html(spans), may_ping=tuple(person.id for person in people))
        activity = as_card(part) if live else as_text(part)
        return utf16_length(json.dumps(activity, ensure_ascii=False)) <= _LARGEST_ACTIVITY

    return [markup.as_html(spans) for spans in split(with_mentions(parse(markdown), people), LONGEST, fits)]


def as_text(part: Part) -> Json:
    """A message of text. Each person is mentioned once, since Teams pairs each `<at>` with one entity."""
    entities: dict[str, Json] = {}

    def mention(person: str, name: str) -> str:
        shown = html.escape(name, quote=False)
        if person in entities or not _can_be_mentioned(person):
            return shown
        entities[person] = _entity(person, name, shown)
        return f"<at>{shown}</at>"

    def in_text(found: re.Match[str]) -> str:
        return mention(found["id"], html.unescape(found["name"])) if found["id"] in part.may_ping else found["name"]

    first = f"{mention(part.mention.id, _name(part.mention))}<br/>" if part.mention else ""
    text = first + markup.MENTION.sub(in_text, part.text)
    return {"type": "message", "textFormat": "xml", "text": text, "entities": list(entities.values())}


def as_card(part: Part) -> Json:
    """A message that is one card. Its summary is what a notification and the list of chats show."""
    spans, person, entity = markup.as_spans(part.text), part.mention, None
    summary = _MARKUP_IN_A_CARD.sub(" ", "".join(span.text for span in spans)[:_LONGEST_SUMMARY])
    if person and _can_be_mentioned(person.id):
        name = _MARKUP_IN_A_CARD.sub(" ", _name(person))
        entity = _entity(person.id, name, name)
    elif person:
        spans = [Span(f"{_name(person)}\n"), *spans]
    return {"type": "message", "summary": summary, "attachments": [cards.card(spans, part.buttons, entity)]}


def _can_be_mentioned(person: str) -> bool:
    """Someone whom a request has only mentioned may be known by their `29:` id alone."""
    return MANIFEST.can_write_to(person) or person.startswith("29:")


def _name(person: Author) -> str:
    return person.name[:_LONGEST_NAME] or person.id


def _entity(person: str, name: str, shown: str) -> Json:
    return {"type": "mention", "text": f"<at>{shown}</at>", "mentioned": {"id": person, "name": name}}
