"""Converts an answer's notes to and from the wire. Other notes would reveal the home's set-up, and are not sent."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import get_args
from urllib.parse import quote

from threadcrew.domain.federation.call_messages import LONGEST_LINE, LONGEST_NOTE, MOST_NOTES, Note
from threadcrew.domain.files.file import File, Unread, Why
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
_UNREAD: dict[str, Why] = {f"unread_{why}": why for part in get_args(Why) for why in get_args(part)}
_ABOUT_FILES = {kind.replace("_", ".", 1): kind for kind in _UNREAD}
_ABOUT_FILES |= {"host.takes_no_files": "unread_type", "host.file_unsent": "file"}


def for_the_caller(notes: Iterable[Phrase], files: Sequence[File]) -> tuple[Note, ...]:
    every = [*(_note("file", file.name) for file in files), *(each for note in notes for each in _sent(note))]
    about_files_first = sorted(dict.fromkeys(every), key=lambda note: note.kind not in _ABOUT_FILES.values())
    return tuple(about_files_first)[:MOST_NOTES]


def unread(notes: Iterable[Note], names: Collection[str]) -> list[Unread]:
    """Which of the files with these names the home's bot did not read, or read only in part."""
    ours = (note for note in notes if note.kind in _UNREAD and note.text in names)
    return [Unread(note.text, _UNREAD[note.kind], _encoding(note)) for note in ours]


def from_the_home(notes: Sequence[Note], peer: str) -> Iterator[Phrase]:
    for key, kind in _SOURCES.items():
        if sources := tuple(_source(note) for note in notes if note.kind == kind):
            yield phrase(key, sources=sources)
    for key, kind in _MEMORIES.items():
        yield from (phrase(key, text=note.text) for note in notes if note.kind == kind)
    yield from (phrase("call.file_stays", name=note.text, peer=peer) for note in notes if note.kind == "file")
    yield from (phrase("call.file_differs", name=note.text) for note in notes if note.kind == "file_differs")
    yield from (phrase(key) for key, kind in _REMARKS.items() if any(note.kind == kind for note in notes))
    if any(note.kind == "without_a_tool" for note in notes):
        yield phrase("call.without_a_tool")


def _sent(note: Phrase) -> Iterator[Note]:
    if note.key in _MEMORIES:
        yield _note(_MEMORIES[note.key], note.values["text"])
    elif note.key in _ABOUT_FILES:
        encoding = str(note.values.get("encoding", ""))[:LONGEST_LINE]
        yield _note(_ABOUT_FILES[note.key], note.values["name"]).replace(detail=encoding)
    elif note.key.startswith("made.") and "name" in note.values:
        yield _note("file_differs", note.values["name"])
    elif note.key in _REMARKS:
        yield Note(_REMARKS[note.key])
    elif note.key in _WITHOUT_A_TOOL:
        yield Note("without_a_tool")
    elif note.key in _SOURCES and isinstance(sources := note.values["sources"], tuple):
        for values in (source.values for source in sources):
            yield _note(_SOURCES[note.key], values.get("title") or values.get("name", ""), values.get("url", ""))


def _note(kind: str, text: object, url: object = "") -> Note:
    return Note(kind, redact(str(text))[:LONGEST_NOTE], redact(str(url))[:LONGEST_NOTE])


def _encoding(note: Note) -> str:
    return (note.detail or "?") if note.kind == "unread_guessed" else ""


def _source(note: Note) -> Phrase:
    if note.url.startswith(("https://", "http://")):
        return phrase("sources.page", title=note.text or note.url, url=quote(note.url, safe="%/:?#@!$&+,;="))
    return phrase("sources.named", name=note.text)
