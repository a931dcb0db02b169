"""Converts an answer's notes to and from the wire. Other notes would reveal the home's set-up, and are not sent."""

from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote

from threadcrew.domain.federation.call_messages import LONGEST_NOTE, MOST_NOTES, Note
from threadcrew.domain.files.file import File
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.text.redaction import redact

_MEMORIES = {
    "memory.kept_for_room": "remembered",
    "memory.kept_for_author": "remembered_of_author",
    "memory.forgotten": "forgotten",
}
_SOURCES = {"sources.used": "source", "sources.consulted": "consulted", "sources.unchecked": "unchecked"}
_WITHOUT_A_TOOL = ("tool.unreachable", "tool.not_configured")
_REMARKS = {f"note.{kind}": kind for kind in ("cut_off", "filtered", "no_call", "shortened", "withheld")}


def for_the_caller(notes: Iterable[Phrase], files: Sequence[File]) -> tuple[Note, ...]:
    every = [*(_note("file", file.name) for file in files), *(each for note in notes for each in _sent(note))]
    return tuple(dict.fromkeys(every))[:MOST_NOTES]


def from_the_home(notes: Sequence[Note], peer: str) -> Iterator[Phrase]:
    for key, kind in _SOURCES.items():
        if sources := tuple(_source(note) for note in notes if note.kind == kind):
            yield phrase(key, sources=sources)
    for key, kind in _MEMORIES.items():
        yield from (phrase(key, text=note.text) for note in notes if note.kind == kind)
    yield from (phrase("call.file_stays", name=note.text, peer=peer) for note in notes if note.kind == "file")
    yield from (phrase(key) for key, kind in _REMARKS.items() if any(note.kind == kind for note in notes))
    if any(note.kind == "without_a_tool" for note in notes):
        yield phrase("call.without_a_tool")


def _sent(note: Phrase) -> Iterator[Note]:
    if note.key in _MEMORIES:
        yield _note(_MEMORIES[note.key], note.values["text"])
    elif note.key in _REMARKS:
        yield Note(_REMARKS[note.key])
    elif note.key in _WITHOUT_A_TOOL:
        yield Note("without_a_tool")
    elif note.key in _SOURCES and isinstance(sources := note.values["sources"], tuple):
        for values in (source.values for source in sources):
            yield _note(_SOURCES[note.key], values.get("title") or values.get("name", ""), values.get("url", ""))


def _note(kind: str, text: object, url: object = "") -> Note:
    return Note(kind, redact(str(text))[:LONGEST_NOTE], redact(str(url))[:LONGEST_NOTE])


def _source(note: Note) -> Phrase:
    if note.url.startswith(("https://", "http://")):
        return phrase("sources.page", title=note.text or note.url, url=quote(note.url, safe="%/:?#@!$&+,;="))
    return phrase("sources.named", name=note.text)
