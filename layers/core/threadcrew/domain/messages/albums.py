"""Files that were sent together, and that their platform delivers one by one with no mark at the end."""

from collections.abc import Iterable

from threadcrew.domain.messages.lines import Line
from threadcrew.domain.messages.message import Attachment, Message
from threadcrew.domain.record import Record

_OVERDUE_AFTER_S = 15


class Album(Record, frozen=True):
    id: str
    parts: tuple[Message, ...] = ()
    addressed: bool = False
    last_at: float = 0
    taken: tuple[str, ...] = ()
    """The ids of the parts that have become a message, or have joined its request."""
    unasked: tuple[Attachment, ...] = ()
    """The files of parts that had no mention and became history. A late part with a mention brings them along."""
    version: int = 0

    @property
    def due_at(self) -> float | None:
        return self.last_at + _OVERDUE_AFTER_S if self.parts else None

    def has(self, part: Message) -> bool:
        return part.id in (*self.taken, *(known.id for known in self.parts))

    def with_part(self, part: Message, *, addressed: bool, now: float) -> "Album":
        if self.has(part):
            return self
        parts = tuple(sorted((*self.parts, part), key=lambda each: each.order))
        return self.replace(parts=parts, addressed=self.addressed or addressed, last_at=now)

    def as_message(self) -> Message:
        """Merges the parts into one message. Any of them may have the caption."""
        main = next((part for part in self.parts if part.text), self.parts[0])
        return main.replace(
            text="\n\n".join(dict.fromkeys(part.text for part in self.parts if part.text)),
            attachments=(*self.unasked, *self._files) if self.addressed else self._files,
            forwards=tuple(forward for part in self.parts for forward in part.forwards),
            mentions=tuple(dict.fromkeys(mention for part in self.parts for mention in part.mentions)),
        )

    def emptied(self) -> "Album":
        unasked = () if self.addressed else (*self.unasked, *self._files)
        return self.replace(parts=(), taken=(*self.taken, *(part.id for part in self.parts)), unasked=unasked)

    @property
    def _files(self) -> tuple[Attachment, ...]:
        return tuple(attachment for part in self.parts for attachment in part.attachments)


def with_its_album(quoted: Attachment, lines: Iterable[Line]) -> tuple[Attachment, ...]:
    """Returns the whole album that a reply quotes one part of. It matches by name and size, since ids can vary."""
    albums = (line.attachments for line in lines if line.id)
    alike = (album for album in albums if (quoted.name, quoted.size) in [(part.name, part.size) for part in album])
    return next((album for album in alike if len(album) > 1), (quoted,))
