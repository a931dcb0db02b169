"""The events that an inbound adapter can return."""

from threadcrew.domain.messages.inbound import InboundMessage, Overheard
from threadcrew.domain.messages.message import Address, Attachment, Mention, Quote
from threadcrew.domain.people.installations import Ending, Installation
from threadcrew.domain.record import Record


class Amended(Record, frozen=True):
    """A message was edited or, with no text, deleted."""

    address: Address
    id: str
    sent_at: float
    at: float = 0
    text: str | None = None
    attachments: tuple[Attachment, ...] | None = None
    """The message's attachments after the edit, on a platform where an edit can remove one."""
    mentions: tuple[Mention, ...] = ()
    forwards: tuple[Quote, ...] | None = None
    """The message's forwards after the edit, on a platform where an edit or a link preview can change them."""
    key: str = ""
    """The `Message.key` of a deleted message."""
    is_partial: bool = False
    """The event lacks the message's thread, time or some content, which `Lookups.complete_amended` gives."""


class Moved(Record, frozen=True):
    """An installation has a new id."""

    old: str
    new: str

    @classmethod
    def of(cls, installation: Installation | None) -> "Moved | None":
        return cls(installation.id, installation.moved_to) if installation and installation.moved_to else None


class Left(Record, frozen=True):
    """A whole installation has ended. Removal from one of its rooms is no event: the platform refuses posts there."""

    installation: str
    at: float
    by: Ending = "left"


class Deactivated(Record, frozen=True):
    installation: str
    person: str


class Roll(Record, frozen=True):
    """The installations that a listener has found us in. It may be partial. The reply is its last checkpoint."""

    present: tuple[str, ...]


class Checkpoint(Record, frozen=True):
    """A listener has forwarded every event from before this time."""

    at: float


class CheckpointQuery(Record, frozen=True):
    """A listener asks for its last stored checkpoint."""


class WatchQuery(Record, frozen=True):
    """A listener asks for the rooms whose messages a trigger watches. The reply is their ids, with spaces between."""


class Handshake(Record, frozen=True):
    reply: str


FromListener = Roll | Checkpoint | CheckpointQuery | WatchQuery
Event = InboundMessage | Overheard | Amended | Moved | Left | Deactivated | FromListener | Handshake
