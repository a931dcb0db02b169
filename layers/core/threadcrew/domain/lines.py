"""A conversation's history, as it is stored."""

from threadcrew.domain.messages import Attachment, Message, Quote
from threadcrew.domain.record import Record

MAX_HISTORY_CHARS = 12_000
MAX_HISTORY_MESSAGES = 30
MAX_EARLIER_MESSAGES = 100
"""That the history tool adds."""


class Line(Record, frozen=True):
    """One entry of a conversation's history: a person's message, or a bot's answer."""

    speaker: str
    text: str
    order: str | None = None
    """The message's order. A bot's answer has none."""
    answers: str | None = None
    """For a plain answer, the order of its request."""
    id: str = ""
    """The platform's, for a person's message."""
    attachments: tuple[Attachment, ...] = ()
    edited_at: float = 0
    stamp: str = ""
    """Its place in the history, once it is stored. It begins with the time at which that happened."""
    sent_at: float = 0
    forwards: tuple[Quote, ...] = ()

    @classmethod
    def of(cls, message: Message) -> "Line":
        text = message.text[:MAX_HISTORY_CHARS]
        line = cls(message.author.name, text, message.order, id=message.id, attachments=message.attachments)
        return line.but(sent_at=message.sent_at, forwards=tuple(q for q in message.quotations if q.is_forward))

    @property
    def written_at(self) -> float:
        """A bot's answer has no time from the platform, and nor has a line that release 0.1.0 stored."""
        return self.sent_at or float(self.stamp.partition("-")[0])

    def is_answer_of(self, bot: str) -> bool:
        """False for a person or another app that goes by the bot's name."""
        return self.order is None and self.speaker == bot

    @property
    def is_deleted(self) -> bool:
        return not (self.text or self.attachments or self.forwards)

    def precedes(self, message: Message) -> bool:
        """Not the message itself, nor a later one that waits behind it."""
        return not self.is_deleted and (self.order is None or self.order < message.order)

    def amended(self, text: str | None, at: float, attachments: tuple[Attachment, ...]) -> "Line":
        """No text deletes it. An edit that arrives after a later one, or after the deletion, changes nothing."""
        if text is None:
            return self.but(text="", attachments=(), forwards=())
        if self.is_deleted or at < self.edited_at:
            return self
        return self.but(text=text[:MAX_HISTORY_CHARS], attachments=attachments, edited_at=at)
