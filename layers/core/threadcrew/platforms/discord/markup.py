"""Spans as Discord's Markdown."""

import re
from collections.abc import Sequence

from threadcrew.domain.messages.message import Mention
from threadcrew.platforms.content import block_quote
from threadcrew.platforms.message_parts import split, utf16_length
from threadcrew.platforms.pings import person_of, with_mentions
from threadcrew.platforms.spans import Span, parse, written

LONGEST = 1970  # with a mention, 2,000

_MARKERS = {"strike": "~~", "italic": "*", "bold": "**"}
_MARKUP = re.compile(r"[\\*_~`|\[\]<]|^[ ]*[>#-]", re.MULTILINE)
_UNFIT_FOR_A_LABEL = re.compile(r"[\\\[\]\n\u2600-\u27bf\U0001f000-\U0001faff]|://")
_GAP = "\u200b"


def render(markdown: str, *, live: bool = False, people: Sequence[Mention] = ()) -> list[str]:
    parts = split(
        with_mentions(parse(markdown), people), LONGEST, lambda spans: utf16_length(_markdown(spans)) <= LONGEST
    )
    return [_markdown(part) for part in parts]


def _markdown(spans: list[Span]) -> str:
    return written(spans, _joined, block_quote)


def _joined(spans: list[Span]) -> str:
    """Write spans, with a zero-width space between two markers that would be read as one."""
    pieces = [_span(span) for span in spans]
    pairs = zip(["", *pieces], pieces, strict=False)
    return "".join(
        _GAP + piece if re.fullmatch(r"([*~`])\1", before[-1:] + piece[:1]) else piece for before, piece in pairs
    )


def _span(span: Span) -> str:
    if span.language is not None:
        language = span.language if re.fullmatch(r"[\w+#-]*", span.language) else ""
        return f"```{language}\n" + re.sub("`(?=``)", f"`{_GAP}", span.text) + "\n```"
    core = span.text.strip()
    if not core:
        return span.text
    if "number" in span.marks:  # Discord would count on from the list's first number
        return span.text.replace(".", "\\.")
    if "code" in span.marks:
        marked = "`` " + re.sub("`(?=`)", f"`{_GAP}", core) + " ``" if "`" in core else f"`{core}`"
    else:
        marked = _MARKUP.sub(lambda found: found[0][:-1] + "\\" + found[0][-1], core)
    if person := person_of(span):
        marked = f"<@{person}>"
    elif span.url:
        marked = _link(span.url, core, marked)
    unescaped = (core if "code" in span.marks else "") + (span.url or "")  # a marker in there would end its style
    for mark, marker in _MARKERS.items():
        if mark in span.marks and marker[0] not in unescaped:
            marked = marker + marked + marker
    return span.text.replace(core, marked, 1)


def _link(url: str, label: str, marked: str) -> str:
    """Render a link. Angle brackets stop its preview. A label cannot hold backslashes or emoji."""
    if label == url:
        return f"<{url}>"
    return f"{marked} (<{url}>)" if _UNFIT_FOR_A_LABEL.search(marked) else f"[{marked}](<{url}>)"
