"""The records of files and their renditions, and matching a name to an earlier attachment."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from typing import Literal

from threadcrew.domain.files.conversions import Problem
from threadcrew.domain.messages.lines import Line
from threadcrew.domain.messages.message import Attachment
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.record import Record
from threadcrew.domain.settings import Kind

MB = 1024 * 1024
MAX_FILE_BYTES = 100 * MB
MAX_FILES = 10
"""The most files that one step may make. A request may bring twice as many: its own album, and a quoted one."""
VIEW_SOURCE = "view-source:"
"""The prefix of a file's name that opens a page's HTML, as in a browser."""
LINK_PATH, LINK_LASTS_S = "/files/", 300
DOWNLOAD = "download"
"""The verb of the button under a file that its platform did not take."""

_LONGEST_NAME = 120
_TAGGED = re.compile(r"(.*?) ?#([0-9a-f]{4})")
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_NOT_TEXT = ("image/", "audio/", "video/", "font/")


Form = Literal["text", "image", "source", "copy", "tables", "rendition"]
Why = (
    Literal["unfetched", "type", "size", "cut", "refused", "guessed", "unheard", "silent", "part", "pictures"]
    | Literal["rows", "uncrossed", "unsent"]
    | Problem
)
_KNOWN_PARTS = {
    "start_of_thread": "part_thread_start",
    "message": "part_quotation",
    "quotation": "part_quotation",
    "rest_of_quotation": "part_quotation_end",
    "attachment": "part_file",
    "file": "part_file",
}
"""The kinds of unreadable part that have a text of their own, and the keys of those texts."""


class File(Record, frozen=True):
    """The record of a stored file. Its bytes are in the bucket."""

    id: str
    name: str
    media_type: str
    readers: tuple[str, ...]
    """The conversations whose tasks may read it."""
    size: int = 0
    sha256: str = ""
    """The content's hash. It is empty until the upload is complete and checked, and until then the file is hidden."""
    attachment: str = ""
    """The id by which messages and history know it."""
    home: str = ""
    """The peer that has the content, for a shared room's file that is not stored here."""
    rendition: "Rendition | None" = None
    """The rendition, attached when a step loads its files. It is stored as a separate record."""

    @classmethod
    def of(cls, attachment: Attachment, *readers: str) -> "File":
        """Makes an attachment's record. The id is the same whenever the first reader sees that attachment again."""
        id_ = hashlib.sha256(f"{readers[0]}\n{attachment.id}".encode()).hexdigest()[:32]
        return cls(id_, safe_name(attachment.name), attachment.media_type, readers, attachment=attachment.id)

    @property
    def as_attachment(self) -> Attachment:
        return Attachment(self.attachment, self.name, self.media_type, self.size)

    @property
    def with_its_renditions(self) -> list["File"]:
        made = (self.rendition.text, self.rendition.image) if self.rendition else ()
        return [self, *(each for each in made if each and each.id != self.id)]

    def derived(self, form: Form, name: str, media_type: str) -> "File":
        """Makes the record for a rendition's part. It has no readers of its own, and inherits this file's."""
        return File(derived_id(self.id, form), safe_name(name), media_type, ())


class Rendition(Record, frozen=True):
    """A file converted to the forms that a model accepts. `text` or `image` may be the original file."""

    media_type: str
    """The type detected from the file's bytes."""
    text: File | None = None
    image: File | None = None
    encoding: str = ""
    """The encoding that was guessed for a text that is not Unicode."""
    pages: int = 0
    is_cut: bool = False
    problem: Problem | None = None
    source: File | None = None
    """The HTML of a page."""
    has_pictures: bool = False

    @classmethod
    def by_label(cls, file: File) -> "Rendition":
        """Trusts the declared media type of a file that was never converted, such as one that a bot just wrote."""
        kind = kind_of(file.media_type)
        return cls(file.media_type, text=file if kind == "text" else None, image=file if kind == "image" else None)

    @property
    def awaits_transcript(self) -> bool:
        return self.media_type.startswith("audio/") and not (self.text or self.problem)


class Unread(Record, frozen=True):
    """Why a bot did not get a file, or got it only in part or possibly garbled."""

    name: str
    why: Why
    encoding: str = ""

    @property
    def is_lost(self) -> bool:
        return self.why in ("unfetched", "uncrossed")

    @property
    def reason(self) -> str:
        """The key of the text for the model, and of the one for the room."""
        return _KNOWN_PARTS.get(self.name, self.why) if self.why == "part" else self.why

    @property
    def note(self) -> Phrase:
        return phrase(f"unread.{self.reason}", name=self.name, **({"encoding": self.encoding} if self.encoding else {}))


class Link(Record, frozen=True):
    """A download link. Anyone with its token can use it, so it is given to one person, in private."""

    file: str
    expires_at: float


def safe_name(name: str) -> str:
    """Makes a name safe for a file system, a header and one line of text. A long name keeps its extension.

    The function is idempotent, so two deployments agree on a file's name.
    """
    cleaned = "".join(c if c.isprintable() and c not in '/\\"<>' else "_" for c in name).strip(" .")
    return cleaned.encode()[-_LONGEST_NAME:].decode(errors="ignore").lstrip(" .") or "file"


def kind_of(media_type: str) -> Kind | None:
    """Classifies a media type. Source code has many types, so an unknown one is text until it fails to decode."""
    if media_type in _IMAGES:
        return "image"
    if media_type == "application/pdf":
        return "pdf"
    return "text" if media_type == "image/svg+xml" or not media_type.startswith(_NOT_TEXT) else None


def derived_id(file_id: str, form: Form) -> str:
    return f"{file_id}-{form}"


def tag_of(attachment: Attachment) -> str:
    """A short hash that distinguishes files of the same name, such as every pasted `image.png`."""
    return hashlib.sha256(attachment.id.encode()).hexdigest()[:4]


def named_in(text: str, lines: Iterable[Line]) -> list[Attachment]:
    """The earlier attachments whose full names occur in the text. Of each name, the first in `lines` (newest) wins."""
    found: dict[str, Attachment] = {}
    for attachment in (attachment for line in lines for attachment in line.files):
        name = attachment.name.lower()
        if "." in name and re.search(rf"(?a)(?<![\w./-]){re.escape(name)}(?![\w-]|\.\w)", text.lower()):
            found.setdefault(name, attachment)
    return [each for name, each in found.items() if not any(name in other for other in found.keys() - {name})]


def meant_by(written: str, attachments: Sequence[Attachment]) -> Attachment | None:
    """Finds the attachment that a model named: by its name, with or without its tag, or by a unique part of it."""
    name, tag = (tagged[1], tagged[2]) if (tagged := _TAGGED.fullmatch(written.strip())) else (written.strip(), "")
    name = safe_name(name).casefold() if name else ""
    alike = [each for each in attachments if name in safe_name(each.name).casefold() and tag in ("", tag_of(each))]
    exact = [each for each in alike if safe_name(each.name).casefold() == name]
    return (exact or alike)[0] if exact or len({each.name for each in alike}) == 1 else None
