"""Renders spans as the HTML subset of Teams' `xml` format.

Teams' `markdown` format also interprets HTML, and does not document its escapes. In `xml` only our own tags are markup.
"""

import html
import re
from collections.abc import Iterator
from html.parser import HTMLParser

from threadcrew.platforms.pings import person_of
from threadcrew.platforms.spans import HTML_TAGS, Span, in_html_tags, written

MENTION = re.compile(r'<at id="(?P<id>[^"]*)">(?P<name>[^<]*)</at>')
"""A mention in a part's text. The id moves to an entity when the part is sent."""

_COLLAPSING_SPACES = re.compile(r"(?<=\n) +| {2,}")
_BREAK_AFTER_A_BLOCK = re.compile(r"(</pre>|</blockquote>)<br/>")


def as_html(spans: list[Span]) -> str:
    markup = written(spans, lambda run: "".join(map(_span, run)), "<blockquote>{}</blockquote>".format)
    return _BREAK_AFTER_A_BLOCK.sub(r"\1", markup)


def as_spans(markup: str) -> list[Span]:
    """Read what `as_html` wrote. Mentions become their names."""
    reader = _Reader()
    reader.feed(markup)
    reader.close()
    return reader.spans


def lines(spans: list[Span]) -> Iterator[list[Span]]:
    line: list[Span] = []
    for span in spans:
        for index, text in enumerate(span.text.split("\n")):
            if index:
                yield line
                line = []
            line += [span._replace(text=text)] if text else []
    yield line


def with_fixed_spaces(text: str) -> str:
    """Keep indentation and alignment, which Teams would collapse."""
    return _COLLAPSING_SPACES.sub(lambda spaces: "\xa0" * len(spaces[0]), text)


def _span(span: Span) -> str:
    text = html.escape(span.text, quote=False)
    if span.language is not None:
        return f"<pre>{text}</pre>"
    text = with_fixed_spaces(text).replace("\n", "<br/>")
    if person := person_of(span):
        text = f'<at id="{html.escape(person)}">{html.escape(span.text.removeprefix("@"), quote=False)}</at>'
    elif span.url:
        text = f'<a href="{html.escape(span.url)}">{text}</a>'
    return in_html_tags(text, span.marks)


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.spans: list[Span] = []
        self._open: dict[str, str | None] = {}
        """The open tags, each with its `href`."""
        self._is_after_a_block = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "br":
            self.handle_data("\n")
        else:
            self._open[tag] = dict(attrs).get("href")

    def handle_endtag(self, tag: str) -> None:
        self._open.pop(tag, None)
        self._is_after_a_block |= tag in ("pre", "blockquote")

    def handle_data(self, data: str) -> None:
        marks = frozenset(mark for mark, tag in HTML_TAGS.items() if tag in self._open)
        text, self._is_after_a_block = "\n" * self._is_after_a_block + data, False
        language = "" if "pre" in self._open else None
        self.spans.append(Span(text, marks, self._open.get("a"), language, "blockquote" in self._open))
