"""Spans as Telegram's HTML."""

import html
import re
from collections.abc import Sequence

from threadcrew.domain.messages.message import Author, Mention
from threadcrew.platforms.message_parts import split, utf16_length
from threadcrew.platforms.pings import cut_at, person_of, with_mentions
from threadcrew.platforms.spans import Span, in_html_tags, parse, written

# Telegram takes 4,096 and 100. The rest is kept for a mention.
LONGEST = 3950
MOST_ENTITIES = 99

_USERNAME = re.compile(r"(?<![\w/])@[A-Za-z]\w{3,31}\b", re.ASCII)


def render(markdown: str, *, live: bool = False, people: Sequence[Mention] = ()) -> list[str]:
    """Render HTML parts. Telegram pings any @username outside code, so those not in `people` become code."""
    spans = [
        span._replace(marks=span.marks | {"code"}) if is_username else span
        for span, is_username in cut_at(_USERNAME, with_mentions(parse(markdown), people))
    ]
    return [_html(part) for part in split(spans, LONGEST, _fits)]


def mention(person: Author) -> str:
    if _USERNAME.fullmatch(person.id):
        return person.id
    name = html.escape(person.name[:64], quote=False)
    return f'<a href="tg://user?id={person.id}">{name}</a>' if person.id.isdigit() else name


def plain(markdown: str) -> str:
    return "".join(span.text for span in parse(markdown))


def _fits(spans: list[Span]) -> bool:
    return utf16_length("".join(span.text for span in spans)) <= LONGEST and _html(spans).count("</") <= MOST_ENTITIES


def _html(spans: list[Span]) -> str:
    return written(spans, lambda run: "".join(map(_span, run)), "<blockquote>{}</blockquote>".format)


def _span(span: Span) -> str:
    text = html.escape(span.text, quote=False)
    if span.language:
        return f'<pre><code class="language-{html.escape(span.language)}">{text}</code></pre>'
    if span.language is not None:
        return f"<pre>{text}</pre>"
    if person := person_of(span):
        text = f'<a href="tg://user?id={person}">{text}</a>' if person.isdigit() else text
    elif span.url:
        text = f'<a href="{html.escape(span.url)}">{text}</a>'
    return in_html_tags(text, span.marks)
