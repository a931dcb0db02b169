"""A new message, or an emoji on one, as its platform has delivered it."""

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


class Overheard(Record, frozen=True):
    """A post or a reaction that asks us for nothing. Only a trigger of its room can make a task of it."""

    message: Message
    """The post. For a reaction it has no content, its id is the marked message's, and its author is who reacted."""
    app_ids: tuple[str, ...] = ()
    """The ids of the app that posted it, by any of which a trigger may name that app."""
    emoji: tuple[str, ...] = ()
    """What a reaction has added, as the platform spells it."""
    alias: str | None = None
    answers_us: bool = False
    """The post is a reply to one of ours."""
    is_partial: bool = False
    """The event lacks its room or some content, which `Lookups.complete_overheard` gives."""


class InboundMessage(Record, frozen=True):
    message: Message
    addressed: bool = True
    """False if the message does not mention us. Its conversation then decides whether it is a request."""
    for_another: bool = False
    """Whether the message is for someone else, such as another stack's bot, and so is no follow-up."""
    alias: str | None = None
    """A second identity, where a platform can deliver one message under two."""
    thread_root: str | None = None
    """The id of the message that its thread hangs under, if that is or may be one of ours."""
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
    app_ids: tuple[str, ...] = ()
    is_partial: bool = False
    """The event lacks some content, such as what it quotes, which `Lookups.complete` gives."""

    @property
    def as_overheard(self) -> Overheard:
        return Overheard(self.message, self.app_ids, alias=self.alias, answers_us=self.thread_root is not None)

    @property
    def album_id(self) -> str | None:
        return self.album and f"{self.message.address.room_key}:{self.album}"
