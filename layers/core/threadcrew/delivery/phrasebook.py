"""Turns a phrase into Markdown, in the deployment's language."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files
from string import Formatter
from typing import Any
from urllib.parse import quote

from threadcrew.domain.phrases import Phrase
from threadcrew.domain.settings import Language
from threadcrew.domain.text.code_blocks import code_block

# The first group is escaped as entities: after a backslash, those could begin a formula or look like a path.
_MARKUP = re.compile(
    r"""( \[(?=[^\[\]]*?[=^_<>+*{\[\\]) | (?<![A-Za-z0-9\\])\\(?=[\w.?$-]) | (?:(?<=[:%.])|(?<=\$HOME))[*$_] )
    | [\\`*\[\]<>~&] | \$(?![0-9]) | (?<![^\W_])_ | _(?![^\W_]) | ^\#(?=\#*[ ])""",
    re.VERBOSE,
)
_LIVE = re.compile(r"[@＠]|:(?=//)")
_IN_ADDRESSES = ":/?#@!$&'()*+,;=%[]"
_UNSEEN = ("Cc", "Cf", "Zl", "Zp")


def say(phrase: Phrase, language: Language) -> str:
    section, name = phrase.key.split(".")
    return _Wording(language).vformat(texts(language)[section][name], (), phrase.values)


def say_plainly(phrase: Phrase, language: Language = "en") -> str:
    """Return a phrase without Markdown's escapes, for the command line or a plain page."""
    return unescaped(say(phrase, language))


def unescaped(markdown: str) -> str:
    return re.sub(r"\\(.)|&#(\d\d);", lambda escape: escape[1] or chr(int(escape[2])), markdown)


@cache
def texts(language: Language) -> dict[str, dict[str, str]]:
    """Load the texts, by section and name. Each language has the same keys and {values}; a section may span files."""
    sections: dict[str, dict[str, str]] = {}
    for file in files(__package__).joinpath("texts", language).iterdir():
        for name, entries in tomllib.loads(file.read_text(encoding="utf-8")).items():
            sections.setdefault(name, {}).update(entries)
    return sections


class _Wording(Formatter):
    def __init__(self, language: Language) -> None:
        self._language = language

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == "link":
            return f"<{quote(value, safe=_IN_ADDRESSES)}>"
        if format_spec == "foreign":  # Telegram would ping a name, and every platform make a link of an address
            return _value(_LIVE.sub("\\g<0>\u200b", value), self._language)
        return _block(value) if format_spec == "block" else _value(value, self._language)


def _block(text: str) -> str:
    """Return the text verbatim in a code block. Characters that would hide or reorder others are escaped."""
    shown = "".join(ascii(c)[1:-1] if unicodedata.category(c) in _UNSEEN and c not in "\n\t" else c for c in text)
    return code_block(shown)


def _value(value: str | int | Phrase | tuple[Phrase, ...], language: Language) -> str:
    match value:
        case Phrase():
            return say(value, language)
        case tuple():
            return "\n".join(f"- {say(line, language)}" for line in value)
        case int():
            return f"{value:,}"
        case _:  # it may come from a person or a provider, and stays text
            return _MARKUP.sub(_escaped, " ".join(value.split()))


def _escaped(markup: re.Match[str]) -> str:
    return f"&#{ord(markup[0])};" if markup[1] else f"\\{markup[0]}"
