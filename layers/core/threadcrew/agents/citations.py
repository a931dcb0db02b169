"""Lists the sources under an answer. They come from the tools' outputs, whatever the model claims."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from threadcrew.agents import provenance
from threadcrew.domain.messages.readings import ROOM_TOOLS
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task.transcripts import Source, Transcript
from threadcrew.domain.text.protocol import strip_protocol

_LISTED, _LISTED_UNCITED = 20, 5
_LONGEST_TITLE, _LONGEST_URL = 100, 2_000
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_URL = re.compile(r"https?://(?:[\w\-.~:/?#@!$&'*+,;=%]|\([\w\-.,%]*\))+", re.ASCII)


def notes(answer: str, prompt: str, transcript: Transcript) -> list[Phrase]:
    if not transcript.sources and not any(call.reaches_out or call.tool in ROOM_TOOLS for call in transcript.calls):
        return []
    answer = strip_protocol(answer)
    links = dict.fromkeys(url.rstrip(".,;:!?'*_") for url in _URL.findall(_CODE.sub("", answer)))
    given = {link for link in links if _is_given(link, prompt, transcript)}
    used = [source for source in transcript.sources if source.was_read or _is_cited(source, answer)]
    lists = {
        "sources.used": _lines(used)[:_LISTED],
        "sources.consulted": () if used else _lines(transcript.sources)[:_LISTED_UNCITED],
        "sources.unchecked": tuple(_plain(link) for link in links if link not in given)[:_LISTED],
    }
    return [phrase(key, sources=lines) for key, lines in lists.items() if lines]


def cited_urls(answer: str, transcript: Transcript) -> tuple[str, ...]:
    """Return the URLs of the sources that an answer used. A later step may fetch them without approval."""
    used = (each.url for each in transcript.sources if each.was_read or _is_cited(each, answer))
    return tuple(dict.fromkeys(url for url in used if 0 < len(url) <= _LONGEST_URL))[:_LISTED]


def _is_given(link: str, prompt: str, transcript: Transcript) -> bool:
    page = link.partition("#")[0]
    is_source = any(source.url.startswith(link) and not source.url.isascii() for source in transcript.sources)
    return is_source or any(provenance.was_given(url, [prompt], transcript, lambda _: True) for url in (link, page))


def _is_cited(source: Source, answer: str) -> bool:
    if source.url:
        return provenance.appears_in(source.url, answer) or f"{source.url}#" in answer
    return re.search(rf"(?<![\w/-]){re.escape(source.title)}(?![\w-])", answer, re.ASCII) is not None


def _lines(sources: Iterable[Source]) -> tuple[Phrase, ...]:
    return tuple(map(_line, {source.url or source.title: source for source in sources}.values()))


def _line(source: Source) -> Phrase:
    if not source.url or len(source.url) > _LONGEST_URL:
        return _plain(source.title)
    url = quote(source.url, safe="%/:?#@!$&+,;=")
    return phrase("sources.page", title=(source.title or source.url)[:_LONGEST_TITLE], url=url)


def _plain(name: str) -> Phrase:
    return phrase("sources.named", name=name[: 2 * _LONGEST_TITLE])
