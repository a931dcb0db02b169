"""Gives a job to the code that carries it out. That code and its libraries are imported only when they are needed."""

from collections.abc import Callable, Sequence
from pathlib import Path

from threadcrew.documents import limits, media_types, readers
from threadcrew.documents.limits import Unreadable
from threadcrew.domain.files.jobs import Convert, ConverterJob, Failure, Outcome
from threadcrew.domain.files.made_files import Order
from threadcrew.domain.files.tables import Query, Tabulate


def perform(job: ConverterJob, sources: Sequence[Path], announce: Callable[[str], object] = str) -> Outcome:
    """Works in this process, with no limit of time or memory. Use `sandbox.run` for untrusted input.

    `announce` is given the media type of a file to convert, before its reader starts.
    """
    try:
        match job:
            case Convert():
                return _convert(job, sources[0], announce)
            case Tabulate():
                from threadcrew.documents.tables import tabulating

                return tabulating.run(job, sources[0])
            case Query():
                from threadcrew.documents.tables import queries

                return queries.run(job, sources)
            case Order():
                from threadcrew.documents.writers import formats

                return formats.write(job, sources)
    except Unreadable as unreadable:
        return Failure(unreadable.problem, unreadable.reason)
    except MemoryError:
        return Failure("too_large")


def _convert(job: Convert, source: Path, announce: Callable[[str], object]) -> Outcome:
    with source.open("rb") as file:
        is_long = limits.MAX_TEXT_CHARS < source.stat().st_size <= limits.MAX_SOURCE_BYTES
        if is_long and not job.origin and media_types.is_plain_text(file.read(media_types.HEAD_BYTES)):
            from threadcrew.documents import text

            file.seek(0)
            if ends := text.read_ends(file, limits.MAX_TEXT_CHARS):
                return ends
        file.seek(0)
        content = file.read(limits.MAX_SOURCE_BYTES + 1)
    announce(media_type := media_types.detect(content, job.origin))
    return readers.read_as(media_type, content, job.name, job.origin)
