"""Turns the names that an answer repeats into mentions. Only the people who are passed in can be pinged."""

import re
from collections.abc import Iterable, Iterator, Sequence

from threadcrew.domain.messages.message import Mention
from threadcrew.platforms.spans import Span

_PERSON = "person:"
"""The `url` prefix of a span that is a mention. The parser lets no such link through."""


def with_mentions(spans: list[Span], people: Sequence[Mention]) -> list[Span]:
    if not people:
        return spans
    ids = {person.label: person.id for person in people}
    labels = "|".join(map(re.escape, sorted(ids, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![A-Za-z0-9_/])(?:{labels})(?![A-Za-z0-9_À-ɏЀ-ӿ-])")
    return [
        span._replace(url=_PERSON + ids[span.text]) if is_match else span for span, is_match in cut_at(pattern, spans)
    ]


def person_of(span: Span) -> str | None:
    """Return the id of the person whom a span mentions, if it does."""
    return span.url.removeprefix(_PERSON) if span.url and span.url.startswith(_PERSON) else None


def cut_at(pattern: re.Pattern[str], spans: Iterable[Span]) -> Iterator[tuple[Span, bool]]:
    """Split spans at each match outside code and links. Yield each piece, and whether it is a match."""
    for span in spans:
        position, is_text = 0, span.language is None and span.url is None and "code" not in span.marks
        for match in pattern.finditer(span.text) if is_text else ():
            if match.start() > position:
                yield span._replace(text=span.text[position : match.start()]), False
            yield span._replace(text=match[0]), True
            position = match.end()
        if position < len(span.text) or not position:
            yield span._replace(text=span.text[position:]), False
