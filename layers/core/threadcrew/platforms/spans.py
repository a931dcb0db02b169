"""Markdown as a flat run of styled text, which every chat's markup can show and which can be cut anywhere."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import count, groupby, takewhile
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from threadcrew.markdown import DEEPEST_NESTING, new_parser, standard_parser

PHONE_COLUMNS = 36
"""How much of a line of code a phone shows before it wraps."""

HTML_TAGS = {"code": "code", "strike": "s", "italic": "i", "bold": "b"}
"""The tag for each mark, the innermost first."""

_MARKS = {"strong": "bold", "em": "italic", "s": "strike"}
_BOLD = frozenset(["bold"])
_LINK_SCHEMES = ("http://", "https://", "mailto:")
_LONGEST_LINK = 1500
_MOST_MARKUP = 10_000  # characters that may open something. With many more, parsing outlasts the function
_MOST_REPEATED = 200_000  # characters of a table's head, in all of its rows together

_parser, _standard_parser = new_parser(), standard_parser().disable("table")


class Span(NamedTuple):
    text: str
    marks: frozenset[str] = frozenset()
    """Any of bold, italic, strike and code; or number, for the marker of a list that does not count up by one."""
    url: str | None = None
    language: str | None = None
    """A code block's language, which may be "". None for any other span."""
    quoted: bool = False


_Row = list[list[Span]]


def parse(markdown: str, columns: int = PHONE_COLUMNS) -> list[Span]:
    """Parse Markdown into spans. A formula becomes code, and a table wider than `columns` a list for each row."""
    return _spans(_parser, markdown, columns)


def is_standard(markdown: str) -> bool:
    """Whether the text has no table, and any CommonMark parser reads it as we do."""
    return parse(markdown) == _spans(_standard_parser, markdown, PHONE_COLUMNS)


def written(spans: list[Span], write: Callable[[list[Span]], str], quote: Callable[[str], str]) -> str:
    """Write spans in a platform's markup, with `quote` around each run that is quoted."""
    runs = ((is_quoted, write(list(run))) for is_quoted, run in groupby(spans, lambda span: span.quoted))
    return "".join(quote(text) if is_quoted else text for is_quoted, text in runs)


def in_html_tags(markup: str, marks: frozenset[str]) -> str:
    for mark, tag in HTML_TAGS.items():
        if mark in marks:
            markup = f"<{tag}>{markup}</{tag}>"
    return markup


def _spans(parser: MarkdownIt, markdown: str, columns: int) -> list[Span]:
    if sum(map(markdown.count, "[*_`~|$\\")) > _MOST_MARKUP:
        return [Span(markdown)]
    tokens = parser.parse(markdown)
    if any(token.level >= DEEPEST_NESTING - 1 for token in tokens):  # the parser drops what lies deeper
        return [Span(markdown)]
    writer = _Writer(columns)
    stream = iter(tokens)
    for token in stream:
        writer.take(token, stream)
    return writer.spans or [Span(markdown)]


class _Writer:
    def __init__(self, columns: int) -> None:
        self._columns = columns
        self.spans: list[Span] = []
        self._gap = Span("")
        self._quotes = 0
        self._lists: list[Iterator[int]] = []
        self._heading = False
        self._after_bullet = False

    def take(self, token: Token, rest: Iterator[Token]) -> None:
        kind = token.type.removesuffix("_open").removesuffix("_close")
        if kind == "blockquote":
            self._quotes += token.nesting
        elif kind in ("bullet_list", "ordered_list"):
            numbers = count(int(token.attrs.get("start", 1)))
            self._lists = [*self._lists, numbers] if token.nesting > 0 else self._lists[:-1]
        elif kind == "heading":
            self._heading = token.nesting > 0
        elif token.type == "list_item_open":
            self._item(token)
        elif kind == "inline":
            self._paragraph(list(_inline(token.children or [], _BOLD if self._heading else frozenset())))
        elif kind in ("fence", "code_block"):
            self._code(token.content, language=next(iter(token.info.split()), "")[:40])
        elif kind == "table":
            self._table(_rows(rest))
        elif kind == "hr":
            self._block([Span("———")])
        if token.level == 0 and token.nesting <= 0:
            self._gap, self._after_bullet = Span("\n\n"), False

    def _item(self, token: Token) -> None:
        marker = f"{token.attrs.get('value', next(self._lists[-1]))}. " if token.info else "• "
        marks = frozenset(["number"] if "value" in token.attrs else [])
        self._after_bullet = False
        self._block([Span("    " * (len(self._lists) - 1) + marker, marks)])
        self._after_bullet = True

    def _paragraph(self, spans: list[Span]) -> None:
        """Write a paragraph. A display formula in it becomes a separate block."""
        if all(span.language is None for span in spans):
            return self._block(spans)
        for is_block, group in groupby(spans, lambda span: span.language is not None):
            if is_block:
                for formula in group:
                    self._code(formula.text, formula.language or "")
            elif words := _stripped(list(group)):
                self._block(words)
        return None

    def _table(self, rows: list[_Row]) -> None:
        """Write a table as aligned code if it fits, and otherwise as lists. No chat has tables, and long lines wrap."""
        if aligned := _aligned(rows, self._columns):
            return self._code(aligned, language="")
        for record in _records(rows):
            self._block(record)
            self._gap = self._gap._replace(text="\n\n")
        return None

    def _code(self, text: str, language: str) -> None:
        self._after_bullet = False
        self._block([Span(text.rstrip("\n"), language=language)])

    def _block(self, spans: Sequence[Span]) -> None:
        quoted = self._quotes > 0
        if self.spans and not self._after_bullet:
            self.spans.append(self._gap._replace(quoted=quoted and self._gap.quoted))
        for span in spans:
            self._append(span._replace(quoted=quoted))
        self._gap, self._after_bullet = Span("\n", quoted=quoted), False

    def _append(self, span: Span) -> None:
        last = self.spans[-1] if self.spans else None
        if last and last[1:] == span[1:] and span.url is None and len(last.text) < 1000:
            self.spans[-1] = last._replace(text=last.text + span.text)
        elif span.text:
            self.spans.append(span)


def _inline(tokens: Sequence[Token], marks: frozenset[str]) -> Iterator[Span]:
    stream = iter(tokens)
    for token in stream:
        if token.type == "link_open":
            yield _link(_plain(list(_inline(list(_until("link_close", stream)), marks))), token.attrs["href"], marks)
        elif token.type == "image":
            yield _link(token.content, token.attrs["src"], marks)
        elif token.tag in _MARKS:
            marks = marks | {_MARKS[token.tag]} if token.nesting > 0 else marks - {_MARKS[token.tag]}
        elif token.type in ("softbreak", "hardbreak"):
            yield Span("\n")
        elif token.type == "formula" and token.info:
            yield Span(token.content, language="latex")
        elif token.type in ("code_inline", "formula"):
            yield _as_inline_code(token.content, marks)
        else:
            yield Span(token.content, marks)


def _as_inline_code(text: str, marks: frozenset[str]) -> Span:
    return Span(text.replace("\n", " "), marks | {"code"})


def _stripped(spans: list[Span]) -> list[Span]:
    """Strip the white space at both ends of a run of spans."""
    visible = [index for index, span in enumerate(spans) if span.text.strip()]
    if spans := spans[visible[0] : visible[-1] + 1] if visible else []:
        spans[0] = spans[0]._replace(text=spans[0].text.lstrip())
        spans[-1] = spans[-1]._replace(text=spans[-1].text.rstrip())
    return spans


def _link(label: str, target: object, marks: frozenset[str]) -> Span:
    label, url = " ".join(label.split()) or str(target), str(target)
    if url.lower().startswith(_LINK_SCHEMES) and len(label) + len(url) <= 2 * _LONGEST_LINK:
        return Span(label, marks, url)
    return Span(spelled_out(label, url), marks)


def spelled_out(label: str, url: str | None) -> str:
    """Return a link as plain text."""
    return f"{label} ({url})" if url and url != label else label


def _plain(spans: Sequence[Span]) -> str:
    return "".join(spelled_out(span.text, span.url) for span in spans)


def _until(closing: str, stream: Iterator[Token]) -> Iterator[Token]:
    return takewhile(lambda token: token.type != closing, stream)


def _rows(stream: Iterator[Token]) -> list[_Row]:
    rows: list[_Row] = []
    for token in _until("table_close", stream):
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            cell = _inline(token.children or [], frozenset())
            rows[-1].append([_as_inline_code(span.text, span.marks) if span.language else span for span in cell])
    return rows


def _aligned(rows: list[_Row], columns: int) -> str | None:
    """The table as lines of text, if they fit."""
    cells = [[_plain(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    if sum(widths) + 2 * (len(widths) - 1) > columns or any("\n" in cell for row in cells for cell in row):
        return None
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in cells
    )


def _records(rows: list[_Row]) -> Iterator[list[Span]]:
    """Yield each row as a list under its first cell, with the column's name before each cell."""
    names = [f"{name}: " if (name := _plain(cell).rstrip(":：")) else "" for cell in rows[0]]
    if len(rows) > 1 and len("".join(names)) * len(rows) <= _MOST_REPEATED:
        rows = rows[1:]
    else:
        names = [""] * len(names)
    for first, *others in rows:
        record = [span._replace(marks=span.marks | _BOLD) for span in (Span(names[0]), *first)]
        for name, cell in zip(names[1:], others, strict=True):
            record += [Span(f"\n• {name}"), *cell]
        yield record


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
