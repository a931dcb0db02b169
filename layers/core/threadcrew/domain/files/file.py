"""Files: what is recorded of one, what has been made of it, and which earlier one is meant."""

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
"""From one step. A request may bring twice as many: an album, and one that it quotes."""
VIEW_SOURCE = "view-source:"
"""Before a page's name, as in a browser, it opens its HTML."""
LINK_PATH, LINK_LASTS_S = "/files/", 300
DOWNLOAD = "download"
"""The verb of the button under a file that its platform did not take."""

_LONGEST_NAME = 120
_TAGGED = re.compile(r"(.*?) ?#([0-9a-f]{4})")
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_NOT_TEXT = ("image/", "audio/", "video/", "font/")


Form = Literal["text", "image", "source", "copy", "rendition"]


class File(Record, frozen=True):
    """Its bytes are in the bucket."""

    id: str
    name: str
    media_type: str
    readers: tuple[str, ...]
    """The conversations whose tasks may read it."""
    size: int = 0
    sha256: str = ""
    """Empty until it is complete and checked. Until then nobody is shown it."""
    attachment: str = ""
    """The id by which messages and history know it."""
    home: str = ""
    """For one of a shared room whose bytes are not here, the peer to ask."""
    rendition: "Rendition | None" = None
    """Set for a step's files. It is stored as a record of its own."""

    @classmethod
    def of(cls, attachment: Attachment, *readers: str) -> "File":
        """Its first reader's next mention of the same attachment finds it again."""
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
        """It has no readers of its own: whoever may read this file may read it."""
        return File(derived_id(self.id, form), safe_name(name), media_type, ())


class Rendition(Record, frozen=True):
    """A file in the forms that a model takes. Either may be the file itself."""

    media_type: str
    """As its bytes show it."""
    text: File | None = None
    image: File | None = None
    encoding: str = ""
    """The one that was assumed for a text that is not Unicode."""
    pages: int = 0
    is_cut: bool = False
    problem: Problem | None = None
    source: File | None = None
    """The HTML of a page."""
    has_pictures: bool = False

    @classmethod
    def by_label(cls, file: File) -> "Rendition":
        """For a file that no converter has seen, such as a text that a bot has just written."""
        kind = kind_of(file.media_type)
        return cls(file.media_type, text=file if kind == "text" else None, image=file if kind == "image" else None)

    @property
    def awaits_transcript(self) -> bool:
        return self.media_type.startswith("audio/") and not (self.text or self.problem)


class Unread(Record, frozen=True):
    """A file that a bot was not given, not all of, or perhaps not as it was meant."""

    name: str
    why: (
        Literal["unfetched", "type", "size", "cut", "refused", "guessed", "unheard", "silent", "part", "pictures"]
        | Problem
    )
    encoding: str = ""

    @property
    def note(self) -> Phrase:
        return phrase(f"unread.{self.why}", name=self.name, **({"encoding": self.encoding} if self.encoding else {}))


class Link(Record, frozen=True):
    """Whoever has its token may download the file, so it is given to one person, in private."""

    file: str
    expires_at: float


def safe_name(name: str) -> str:
    """Good for a file system, a header and one line of text. A long one keeps its extension.

    A safe name stays as it is, so two deployments agree on it.
    """
    cleaned = "".join(c if c.isprintable() and c not in '/\\"<>' else "_" for c in name).strip(" .")
    return cleaned.encode()[-_LONGEST_NAME:].decode(errors="ignore").lstrip(" .") or "file"


def kind_of(media_type: str) -> Kind | None:
    """Code comes under many types, so whatever is no other kind of media counts as text until it fails to decode."""
    if media_type in _IMAGES:
        return "image"
    if media_type == "application/pdf":
        return "pdf"
    return "text" if media_type == "image/svg+xml" or not media_type.startswith(_NOT_TEXT) else None


def derived_id(file_id: str, form: Form) -> str:
    return f"{file_id}-{form}"


def tag_of(attachment: Attachment) -> str:
    """Tells files of one name apart, such as every pasted `image.png`."""
    return hashlib.sha256(attachment.id.encode()).hexdigest()[:4]


def named_in(text: str, lines: Iterable[Line]) -> list[Attachment]:
    """The earlier files whose whole names the text has. `lines` is newest first, and the newest of a name is meant."""
    found: dict[str, Attachment] = {}
    for attachment in (attachment for line in lines for attachment in line.files):
        name = attachment.name.lower()
        if "." in name and re.search(rf"(?a)(?<![\w./-]){re.escape(name)}(?![\w-]|\.\w)", text.lower()):
            found.setdefault(name, attachment)
    return [each for name, each in found.items() if not any(name in other for other in found.keys() - {name})]


def meant_by(written: str, attachments: Sequence[Attachment]) -> Attachment | None:
    """The first that a model means by a name, with its tag or without, or by a part that only one name has."""
    name, tag = (tagged[1], tagged[2]) if (tagged := _TAGGED.fullmatch(written.strip())) else (written.strip(), "")
    name = safe_name(name).casefold() if name else ""
    alike = [each for each in attachments if name in safe_name(each.name).casefold() and tag in ("", tag_of(each))]
    exact = [each for each in alike if safe_name(each.name).casefold() == name]
    return (exact or alike)[0] if exact or len({each.name for each in alike}) == 1 else None
