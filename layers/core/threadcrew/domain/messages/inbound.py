"""A person's new message, as its platform has delivered it."""

from threadcrew.domain.messages.message import Message
from threadcrew.domain.phrases import Phrase
from threadcrew.domain.record import Record
from threadcrew.domain.task.attempt_results import Command


class Press(Record, frozen=True):
    """A button or a native command. Nobody else in the room has seen it."""

    handle: str
    """What the platform gives us to respond with. It is a secret. Empty where none is needed."""
    command: Command | None = None
    """None for a request."""


class InboundMessage(Record, frozen=True):
    message: Message
    addressed: bool = True
    """False if the message does not mention us. Its conversation then decides whether it is a request."""
    for_another: bool = False
    """Whether the message is for someone else, such as another stack's bot, and so is no follow-up."""
    alias: str | None = None
    """A second identity, where a platform can deliver one message under two."""
    thread_root: str | None = None
    """The id of the message that its thread hangs under, if that is one of ours."""
    others_present: bool = False
    """Someone else is known to have written in this conversation."""
    press: Press | None = None
    album: str | None = None
    """The album's id, which all its parts share."""
    is_complete: bool = False
    """The wait for further parts of the message is over."""
    is_direct: bool = False
    """The message is from a direct chat, though its address does not show that."""
    refusal: Phrase | None = None
    """Why nothing can be asked here, whoever asks."""
    through_app: bool = False
    """An app posted it, as its bot or for a person. Only a look-up of the author tells which."""

    @property
    def album_id(self) -> str | None:
        return self.album and f"{self.message.address.room_key}:{self.album}"
