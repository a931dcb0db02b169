"""A conversation's history, as it is stored."""

from threadcrew.domain.messages.message import UNREADABLE, Attachment, Author, Message, Quote
from threadcrew.domain.record import Record
from threadcrew.domain.settings import CONCIERGE

PAGE_OF_LINES = 30
LONGEST_PAGE = 100
MOST_CAUGHT_UP = 1_000
"""The most messages that are read from a platform's history, from before the first mention."""


class Line(Record, frozen=True):
    """One entry of a conversation's history: a person's message, or a bot's answer."""

    speaker: str
    text: str
    order: str | None = None
    """The message's order. A bot's answer has none."""
    answers: str | None = None
    """For a plain answer, the order of its request."""
    id: str = ""
    """The platform's id, for a person's message."""
    attachments: tuple[Attachment, ...] = ()
    edited_at: float = 0
    stamp: str = ""
    """The line's sort key in the history, once it is stored. It begins with the time of storing."""
    sent_at: float = 0
    forwards: tuple[Quote, ...] = ()
    spoken: str = ""
    """What was heard in its voice notes."""
    part_of: str | None = None
    """For a later message of a burst, the order of the request that it joined."""
    sources: tuple[str, ...] = ()
    """The URLs in a bot's answer that came from a tool."""
    ends_a_chain: bool = False
    """This result is its crew's outcome: no report follows it, or the report points to it."""
    writer: tuple[str, ...] = ()
    """For a person's message, the ids that a mention of them can have."""
    unseen: tuple[str, ...] = ()
    """The marks of what the message replies to and we could not read, such as its thread's start."""
    has_lost_a_file: bool = False
    """For a bot's answer, whether a file of its request or of its own did not arrive."""

    @classmethod
    def of(cls, message: Message) -> "Line":
        forwards = tuple(quote for quote in message.quotations if quote.is_forward)
        line = cls(message.author.name, message.text, message.order, id=message.id, writer=message.writer)
        unseen = tuple(
            each.text for each in message.quotations if not each.is_forward and UNREADABLE.fullmatch(each.text)
        )
        return line.replace(attachments=message.attachments, sent_at=message.sent_at, forwards=forwards, unseen=unseen)

    @property
    def stored_at(self) -> float:
        return time_of(self.stamp)

    @property
    def owner(self) -> str:
        """The id in the stamp: that of a message's envelope, whether it has one or not, or that of an answer's task."""
        return self.stamp.split("-", 2)[-1]

    @property
    def written_at(self) -> float:
        """A bot's answer has no time from the platform, and nor has a line that release 0.1.0 stored."""
        return self.sent_at or self.stored_at

    @property
    def files(self) -> tuple[Attachment, ...]:
        return tuple(dict.fromkeys((*self.attachments, *(file for each in self.forwards for file in each.attachments))))

    @property
    def is_step(self) -> bool:
        """A result within a chain, which its report sums up."""
        return self.order is None and self.answers is None and self.speaker != CONCIERGE and not self.ends_a_chain

    @property
    def is_deleted(self) -> bool:
        return not (self.text or self.attachments or self.forwards)

    def is_answer_of(self, bot: str) -> bool:
        """False for a person or another app that goes by the bot's name."""
        return self.order is None and self.speaker == bot

    def is_for(self, reader: Author) -> bool:
        """Whether a bot may see the line on this person's behalf. A shared room's guest is shown no trigger's event."""
        return not (reader.home and any(quote.is_event for quote in self.forwards))

    def precedes(self, message: Message) -> bool:
        """Whether the line is history for this message: neither a part of it, nor a later one that waits behind it."""
        is_earlier = self.order is None or (self.order < message.order and self.order not in message.parts)
        return is_earlier and not self.is_deleted

    def stood_before(self, message: Message, asked_at: float) -> bool:
        """Whether the line was history when a chain was asked for, so that all of the chain's steps see the same."""
        if self.order is None and self.answers is None:
            return not (self.is_deleted or self.is_step) and self.stored_at < asked_at
        return self.precedes(message) and (self.answers is None or self.answers < message.order)

    def came_while_waiting(self, message: Message, ended_at: float) -> bool:
        """Whether a person wrote the line after this request, and before the last wait of its task had ended."""
        is_later = self.order is not None and self.order > message.order
        return is_later and self.stored_at <= ended_at and not self.is_deleted

    def with_only(self, text: str) -> "Line":
        """The line with this text in place of all that it shows."""
        return self.replace(text=text, attachments=(), forwards=(), spoken="", unseen=(), has_lost_a_file=False)

    def amended(
        self,
        text: str | None,
        at: float,
        attachments: tuple[Attachment, ...],
        forwards: tuple[Quote, ...] | None = None,
    ) -> "Line":
        """Applies an edit, or without `text`, a deletion. An edit that arrives after a later change is ignored."""
        if text is None:
            return self.with_only("").replace(sources=())
        if self.is_deleted or at < self.edited_at:
            return self
        spoken, kept = self.spoken if attachments else "", self.forwards if forwards is None else forwards
        return self.replace(text=text, attachments=attachments, forwards=kept, edited_at=at, spoken=spoken)


def time_of(stamp: str) -> float:
    return float(stamp.partition("-")[0] or 0)
