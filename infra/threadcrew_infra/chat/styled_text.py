"""Markdown as styled text for a terminal."""

from rich.style import Style
from rich.syntax import Syntax
from rich.text import Text

from threadcrew.platforms.spans import Span, parse, spelled_out
from threadcrew_infra.output import sanitized

_STYLES = {"bold": Style(bold=True), "italic": Style(italic=True), "strike": Style(strike=True)}
_STYLES |= {"code": Style(color="cyan")}
_LINK = Style(underline=True)
_QUOTE = "▌ "


def rendered(markdown: str, columns: int) -> Text:
    text, was_quoted = Text(), False
    for span in parse(markdown, columns):
        piece = _styled(span)
        if span.quoted:
            piece = Text("" if was_quoted else _QUOTE) + Text(f"\n{_QUOTE}").join(piece.split(allow_blank=True))
        text.append(piece)
        was_quoted = span.quoted
    return text


def _styled(span: Span) -> Text:
    """Styles a span. Its text is sanitized only now, because parsing decodes entities."""
    words = sanitized(spelled_out(span.text, span.url))
    if span.language:
        code = Syntax(words, span.language, theme="ansi_dark", background_color="default").highlight(words)
        code.rstrip()
        return code
    styles = (style for mark, style in _STYLES.items() if mark in span.marks)
    return Text(words, Style.chain(_LINK if span.url else Style(), *styles))
