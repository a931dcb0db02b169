"""Adaptive Cards, for posts with buttons. Teams would split text and buttons into two messages, and give no id.

Text goes in `TextRun`s, which take no Markdown, so an approval shows a tool's arguments exactly.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from threadcrew.platforms.spans import Span
from threadcrew.platforms.teams import ADAPTIVE_CARD, markup

Json = dict[str, Any]

VERB = "press"
_STYLES: dict[str, Json] = {
    "bold": {"weight": "Bolder"},
    "italic": {"italic": True},
    "strike": {"strikethrough": True},
    "code": {"fontType": "Monospace"},
}


def card(spans: list[Span], buttons: Sequence[tuple[str, str]], mention: Json | None) -> Json:
    """The attachment that shows spans and buttons, under a mention if there is an entity for one."""
    body = [*([{"type": "TextBlock", "text": mention["text"], "wrap": True}] if mention else []), *_blocks(spans)]
    actions = [{"type": "Action.Execute", "title": label, "verb": VERB, "data": {"value": to}} for label, to in buttons]
    content: Json = {"type": "AdaptiveCard", "version": "1.5", "body": body, "actions": actions}
    content["msteams"] = {"width": "full", "entities": [mention] if mention else []}
    return {"contentType": ADAPTIVE_CARD, "content": content}


def _blocks(spans: list[Span]) -> Iterator[Json]:
    """Yield a block for each line, since clients differ in what a line break does. Quotes and code are set apart."""
    for is_apart, group in groupby(_spaced_lines(spans), lambda spaced: _is_set_apart(spaced[0])):
        blocks = [{"type": "RichTextBlock", "spacing": gap, "inlines": list(map(_run, line))} for line, gap in group]
        yield from [{"type": "Container", "style": "emphasis", "items": blocks}] if is_apart else blocks


def _spaced_lines(spans: list[Span]) -> Iterator[tuple[list[Span], str]]:
    gap = "None"
    for line in markup.lines(spans):
        if line:
            yield line, gap
        gap = "None" if line else "Medium"


def _is_set_apart(line: list[Span]) -> bool:
    return line[0].quoted or line[0].language is not None


def _run(span: Span) -> Json:
    text = span.text if span.language is None else markup.with_fixed_spaces(f"\n{span.text.expandtabs(4)}")[1:]
    text = text.replace("{{", "{\u200b{")  # or {{DATE(…)}} would be evaluated
    run: Json = {"type": "TextRun", "text": text}
    for mark in sorted(span.marks | ({"code"} if span.language is not None else set())):
        run |= _STYLES.get(mark, {})
    return run | ({"selectAction": {"type": "Action.OpenUrl", "url": span.url}} if span.url else {})
