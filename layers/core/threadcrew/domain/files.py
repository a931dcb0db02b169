"""Files: what is recorded of one, which of them a model can read, and which earlier one a request means."""

import hashlib
import re
from collections.abc import Iterable
from typing import Literal

from threadcrew.domain.lines import Line
from threadcrew.domain.messages import Attachment
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.record import Record
from threadcrew.domain.settings import Kind

MB = 1024 * 1024
MAX_FILE_BYTES = 100 * MB
MAX_FILES = 10
"""From one step. A request may bring twice as many: an album, and one that it quotes."""
LINK_LASTS_S = 24 * 3600

_LONGEST_NAME = 120
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_NOT_TEXT = ("image/", "audio/", "video/", "font/")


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

    @classmethod
    def of(cls, attachment: Attachment, *readers: str) -> "File":
        """Its first reader's next mention of the same attachment finds it again."""
        id_ = hashlib.sha256(f"{readers[0]}\n{attachment.id}".encode()).hexdigest()[:32]
        return cls(id_, safe_name(attachment.name), attachment.media_type, readers, attachment=attachment.id)

    @property
    def as_attachment(self) -> Attachment:
        return Attachment(self.attachment, self.name, self.media_type, self.size)


class Unread(Record, frozen=True):
    """A file that a bot was not given, or not all of."""

    name: str
    why: Literal["unfetched", "type", "size", "cut", "refused"]

    @property
    def note(self) -> Phrase:
        return phrase(f"unread.{self.why}", name=self.name)


class Link(Record, frozen=True):
    """Whoever has its token may download the file."""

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


def named_in(text: str, lines: Iterable[Line]) -> dict[str, list[Attachment]]:
    """The earlier files whose whole names the text has, by name. More than one under a name leaves doubt."""
    found: dict[str, list[Attachment]] = {}
    for attachment in dict.fromkeys(attachment for line in lines for attachment in line.attachments):
        name = attachment.name.lower()
        if "." in name and re.search(rf"(?a)(?<![\w./-]){re.escape(name)}(?![\w-]|\.\w)", text.lower()):
            found.setdefault(name, []).append(attachment)
    return {name: alike for name, alike in found.items() if not any(name in other for other in found.keys() - {name})}
