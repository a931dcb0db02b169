"""Renders spans as a card's Markdown, which is CommonMark with tags such as `<at id=all>`.

Feishu documents numeric entities as its escapes. Lists and tables are written as plain lines: Feishu renumbers a list,
and a card takes only four tables, which show five rows at a time.
"""

import html
import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from threadcrew.domain.messages.message import Mention
from threadcrew.domain.text.code_blocks import backticks_around, code_block
from threadcrew.platforms.content import block_quote
from threadcrew.platforms.feishu import MANIFEST
from threadcrew.platforms.message_parts import split
from threadcrew.platforms.pings import person_of, with_mentions
from threadcrew.platforms.spans import Span, parse, spelled_out

LONGEST = 6000
LINE_BREAK = "  \n"  # a client may ignore a soft break

_MOST_BYTES = 24_000  # of a request's 30 KB, which also holds the card's frame, summary and buttons
_BYTES_PER_STYLE = 100  # Feishu counts the larger form in which it stores styled text
_MARKERS = {"italic": "*", "bold": "**", "strike": "~~"}
_GAP = "&#8203;"
_SIGN = re.compile(r"[\\*_~`|\[\]<>$]|&(?=#?\w*(?:;|$))|!$|:(?=\w+:)", re.ASCII)  # `:word:` would be an emoji
_BLOCK_MARKER = re.compile(r"^(?:[-+=#:]|(?P<number>[0-9]{1,9})[.)](?= |$))", re.MULTILINE)
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)
_UNFIT_FOR_A_TARGET = re.compile(r"[\s()<>\\`]")
_PING = re.compile(r"<at id=([\w-]+)></at>")
_OWN_MARKUP = re.compile(rf"{_PING.pattern}|\]\([^()\s]*\)|^`{{3,}}.*|^> |[*~`\[]|{_GAP}", re.MULTILINE)


def render(markdown: str, *, live: bool = False, people: Sequence[Mention] = ()) -> list[str]:
    known = [person for person in people if MANIFEST.can_write_to(person.id)]
    spans = with_mentions(parse(re.sub("[\u2028\u2029]", " ", markdown)), known)
    return [_markdown(part) for part in split(spans, LONGEST, _fits)]


def ping(person: str) -> str:
    return f"<at id={person}></at>"


def without_pings(markup: str) -> str:
    """Show each mention as a person, which Feishu takes even for an id that it does not know."""
    return _PING.sub(r"<person id='\1' show_avatar=false></person>", markup)


def plain(markup: str) -> str:
    """Return rendered text as one line without tags, for a notification."""
    return " ".join(html.unescape(_OWN_MARKUP.sub("", markup)).split()).replace("<", "‹")


def _fits(spans: list[Span]) -> bool:
    """The card is a JSON string inside a JSON request, so its text is escaped twice."""
    sent = json.dumps(json.dumps(_markdown(spans), ensure_ascii=False), ensure_ascii=False).encode()
    styles = sum(bool(span.marks or span.url) or span.language is not None for span in spans)
    return len(sent) + _BYTES_PER_STYLE * styles <= _MOST_BYTES


def _markdown(spans: list[Span]) -> str:
    """Put blank lines around quotations and code, or CommonMark would take the next lines into them."""
    runs = ((quoted, "\n\n".join(_blocks(list(run)))) for quoted, run in groupby(spans, lambda span: span.quoted))
    return "\n\n".join(block_quote(text) if quoted else text for quoted, text in runs if text)


def _blocks(spans: list[Span]) -> Iterator[str]:
    for is_code, run in groupby(spans, lambda span: span.language is not None):
        if is_code:
            yield from map(_code_block, run)
        else:
            yield from filter(None, map(_paragraph, re.split(r"\n(?:[ \t]*\n)+", _joined(list(run)))))


def _code_block(span: Span) -> str:
    language = span.language if span.language and re.fullmatch(r"[\w+#-]*", span.language) else ""
    return code_block(_disarmed(span.text), language)


def _paragraph(markup: str) -> str:
    """Keep each line and its indent, and let none begin a heading, a list or a table."""
    lines = _BLOCK_MARKER.sub(lambda found: found[0][:-1] + _entity(found[0][-1]), markup.strip("\n").rstrip())
    return _INDENT.sub(lambda found: "&nbsp;" * len(found[0].expandtabs(4)), lines).replace("\n", LINE_BREAK)


def _joined(spans: list[Span]) -> str:
    pieces = [piece for piece in map(_span, spans) if piece]
    pairs = zip(["", *pieces], pieces, strict=False)
    return "".join(_GAP + piece if _clash(before, piece) else piece for before, piece in pairs)


def _clash(before: str, after: str) -> bool:
    """Whether a marker would fail where two pieces meet: beside another, or between a letter and a sign."""
    for outer, styled in ((before[-1:], after), (after[:1], before[::-1])):
        marked = re.match(r"`|(?:\*+|~~)(?P<inner>.)", styled) if outer.strip(" \n") else None
        if marked and (outer in "*~`" or (marked["inner"] and not marked["inner"].isalnum())):
            return True
    return False


def _span(span: Span) -> str:
    core = span.text.strip()
    if not core or "\n" in core:  # a style does not outlast a blank line
        lines = span.text.split("\n")
        return "\n".join(_span(span._replace(text=line)) for line in lines) if core else span.text
    if person := person_of(span):
        marked = ping(person)
    elif span.url and span.url.lower().startswith("http"):
        marked = f"[{_escaped(core)}]({_target(span.url)})"
    elif "code" in span.marks:
        ticks, space = backticks_around(core, 1), " " * ("`" in core)
        marked = f"{ticks}{space}{_disarmed(core)}{space}{ticks}"
    else:
        marked = _escaped(core if span.url == f"mailto:{core}" else spelled_out(core, span.url))
    for mark, marker in _MARKERS.items():
        if mark in span.marks:
            marked = marker + marked + marker
    return span.text.replace(core, marked, 1)


def _escaped(text: str) -> str:
    return _SIGN.sub(lambda found: _entity(found[0]), text)


def _entity(character: str) -> str:
    return f"&#{ord(character)};"


def _target(url: str) -> str:
    encoded = _UNFIT_FOR_A_TARGET.sub(lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), url)
    return re.sub(r"&(?=#?\w+;)", _entity("&"), encoded)


def _disarmed(code: str) -> str:
    """Break up mentions in code, which has no escapes. Feishu does not promise that they are inert there."""
    return re.sub(r"<(?=at\s)", "<\u200b", code, flags=re.IGNORECASE)
