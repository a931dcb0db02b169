"""What people write, in a form that no longer depends on the platform."""

import hashlib

from threadcrew.domain.record import Record

MAX_MESSAGE_CHARS = 40_000
MAX_QUOTE_CHARS = 4_000
MAX_HISTORY_CHARS = 12_000
MAX_HISTORY_MESSAGES = 30
MAX_EARLIER_MESSAGES = 100
"""That the history tool adds."""


def app_of(platform: str, installation: str) -> str:
    """The key of its app in the settings."""
    return platform + "".join(installation.partition("@")[1:])


def platform_of(app: str) -> str:
    return app.partition("@")[0]


def place_of(installation: str) -> str:
    """The platform's own id for it."""
    return installation.partition("@")[0]


class Address(Record, frozen=True):
    """Where a message was written, and so where its answer goes."""

    platform: str
    installation: str
    """The platform's id for the workspace, guild or chat, and for any further app, "@" and that app's name."""
    room: str
    thread: str = ""

    @property
    def app(self) -> str:
        return app_of(self.platform, self.installation)

    @property
    def installation_key(self) -> str:
        return f"{self.platform}:{self.installation}"

    @property
    def room_key(self) -> str:
        return f"{self.installation_key}:{self.room}"

    @property
    def conversation(self) -> str:
        return f"{self.room_key}:{self.thread}"


class Author(Record, frozen=True):
    id: str
    name: str
    owner: bool = False
    roles: tuple[str, ...] = ()
    """What their platform says that they are. None at all means that we could not tell."""
    linked: tuple[str, ...] = ()
    """Their ids on other platforms."""
    appointed: bool = False
    """An owner by the configuration or in the web chat, and not only through having linked this installation."""
    time_zone: str = ""
    """The IANA name from their profile or browser, where there is one."""

    def is_among(self, people: tuple[str, ...]) -> bool:
        return any(id_ in people for id_ in (self.id, *self.linked))


class Attachment(Record, frozen=True):
    id: str
    name: str
    media_type: str = ""
    size: int = 0
    source: str = ""
    """What its platform needs in order to hand it over. Empty for what is no file, and for one that a bot made."""


class Citation(Record, frozen=True):
    """What one of our posts is: a report, a part of one, or a delivery."""

    project: str
    digest: str = ""
    """Of a whole report."""
    version: int = 0
    """Of a delivery."""


class Quote(Record, frozen=True):
    text: str
    author: str = ""
    message_id: str = ""
    """Set only for a message of the same room."""
    attachments: tuple[Attachment, ...] = ()
    is_excerpt: bool = False
    """Its author has selected a part of the message."""
    cites: Citation | None = None
    """From our own record of the post, never from the platform."""


class Message(Record, frozen=True):
    key: str
    """The message's identity within its platform: the same for every delivery of it."""
    id: str
    address: Address
    author: Author
    text: str
    sent_at: float
    order: str
    """Sorts the messages of a conversation as their platform does."""
    quote: Quote | None = None
    attachments: tuple[Attachment, ...] = ()
    bots: tuple[str, ...] = ()
    """Those that it is for, where its platform knows. Otherwise its leading names say."""

    @property
    def identity(self) -> str:
        return f"{self.address.platform}:{self.key}"

    @property
    def all_attachments(self) -> tuple[Attachment, ...]:
        return tuple(dict.fromkeys((*self.attachments, *(self.quote.attachments if self.quote else ()))))


class Envelope(Record, frozen=True):
    """The immutable record of one request."""

    task: str
    message: Message
    target: tuple[str, ...]
    route: str
    content_hash: str

    @classmethod
    def seal(cls, task: str, message: Message, target: tuple[str, ...], route: str) -> "Envelope":
        return cls(task, message, target, route, hashlib.sha256(message.text.encode()).hexdigest())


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

    @classmethod
    def of(cls, message: Message) -> "Line":
        text = message.text[:MAX_HISTORY_CHARS]
        line = cls(message.author.name, text, message.order, id=message.id, attachments=message.attachments)
        return line.but(sent_at=message.sent_at)

    @property
    def written_at(self) -> float:
        """A bot's answer has no time from the platform, and nor has a line that release 0.1.0 stored."""
        return self.sent_at or float(self.stamp.partition("-")[0])

    def is_answer_of(self, bot: str) -> bool:
        """False for a person or another app that goes by the bot's name."""
        return self.order is None and self.speaker == bot

    @property
    def is_deleted(self) -> bool:
        return not (self.text or self.attachments)

    def precedes(self, message: Message) -> bool:
        """Not the message itself, nor a later one that waits behind it."""
        return not self.is_deleted and (self.order is None or self.order < message.order)

    def amended(self, text: str | None, at: float, attachments: tuple[Attachment, ...]) -> "Line":
        """No text deletes it. An edit that arrives after a later one, or after the deletion, changes nothing."""
        if text is None:
            return self.but(text="", attachments=())
        if self.is_deleted or at < self.edited_at:
            return self
        return self.but(text=text[:MAX_HISTORY_CHARS], attachments=attachments, edited_at=at)
