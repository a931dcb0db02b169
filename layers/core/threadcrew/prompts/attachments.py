"""Files in a prompt. A host builds these too."""

from collections.abc import Iterable

from threadcrew.domain.files.file import File, Unread
from threadcrew.files.model_inputs import Reading
from threadcrew.prompts.excerpts import ends
from threadcrew.prompts.fences import fenced, group, joined, quoted_name
from threadcrew.prompts.texts import TEXTS


def attachments(reading: Reading) -> str:
    """List a step's files. Images and PDFs are sent after the prompt's text, in the order listed."""
    cut = ", ".join(quoted_name(file.name) for file in reading.unread if file.why == "cut")
    entries = listed(
        [
            *((each.file.name, ends(each.kept.text, each.capacity, each.kept.skipped)) for each in reading.texts),
            *((each.file.name, each.about_tables) for each in reading.texts if each.about_tables),
            *((file.name, TEXTS["files"]["follows"]) for file, _ in reading.media),
            *((file.name, told(file)) for file in reading.unread if file.why not in ("cut", "rows")),
        ]
    )
    pages = ", ".join(quoted_name(file.name) for file in reading.pages)
    words = TEXTS["files"]
    return joined(entries, cut and words["cut"].format(names=cut), pages and words["source"].format(names=pages))


def told(file: Unread) -> str:
    return str(TEXTS["files"][file.reason].format(encoding=file.encoding))


def by_name(files: Iterable[File]) -> str:
    """List the files by name only, for the planner."""
    return listed((file.name, TEXTS["files"]["for_the_crew"]) for file in files)


def listed(entries: Iterable[tuple[str, str]]) -> str:
    return group("attachments", [fenced("attachment", text, name) for name, text in entries])
