"""What people write, in a form that no longer depends on the platform."""

import hashlib
import re
from collections.abc import Callable
from typing import Literal

from threadcrew.domain.record import Record

MAX_MESSAGE_CHARS = 40_000
ROOM_ID = "[A-Za-z0-9_-][A-Za-z0-9_.@-]{0,99}"
"""A pattern that fits the id of a shared room on any platform."""


def app_of(platform: str, installation: str) -> str:
    """Returns the key in the settings of an installation's app."""
    return platform + "".join(installation.partition("@")[1:])


def platform_of(app: str) -> str:
    return app.partition("@")[0]


def place_of(installation: str) -> str:
    """Returns the platform's own id for an installation, without the app's name."""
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
    """The author's roles on their platform. Empty if the look-up has failed."""
    linked: tuple[str, ...] = ()
    """The author's ids on other platforms."""
    appointed: bool = False
    """An owner by the configuration or in the web chat, and not only through having linked this installation."""
    time_zone: str = ""
    """The IANA name from their profile or browser, where there is one."""
    is_app: bool = False
    """A bot or a webhook. What it writes is history, and never a request."""
    via_agent: bool = False
    """An agent has written for this person, through `/mcp`. `domain/task/agent_rights.py` has what it may do."""
    email: str = ""
    """The address in their profile, where the platform gives it. No peer is told it."""
    via_limited_token: bool = False
    """The person has written or pressed with an API token that cannot grant access."""
    home: str = ""
    """The peer of a shared room's guest. `domain/task/guest_rights.py` has what they may do."""

    def is_among(self, people: tuple[str, ...]) -> bool:
        return any(id_ in people for id_ in (self.id, *self.linked))


class Attachment(Record, frozen=True):
    id: str
    name: str
    media_type: str = ""
    size: int = 0
    source: str = ""
    """What the platform needs for a download. Empty if it is no file, or if a bot made it."""
    is_voice: bool = False
    """Whether the file is a voice note."""


UNREADABLE = re.compile(r"\[unreadable: (\w{1,40})\]")
"""The mark that stands in a text for a part that could not be read, with that part's kind."""

MentionKind = Literal["person", "group", "channel", "writer"]
"""A "writer" mention stands for the author of a forwarded message that came without their name."""


class Mention(Record, frozen=True):
    kind: MentionKind
    id: str
    """The platform's id."""
    name: str = ""
    """Empty until it has been looked up."""

    @property
    def token(self) -> str:
        """The placeholder that stands in a text until intake has the name."""
        sigil = {"person": "@", "group": "@&", "channel": "#", "writer": "@^"}[self.kind]
        return f"<{sigil}{self.id}>"

    @property
    def label(self) -> str:
        return {"channel": "#", "writer": ""}.get(self.kind, "@") + self.name


class Citation(Record, frozen=True):
    """What one of our posts is: a report, a part of one, or a delivery."""

    project: str
    digest: str = ""
    """The report's digest, if the post has all of it."""
    version: int = 0
    """The version, if the post is a delivery."""


class Quote(Record, frozen=True):
    text: str
    author: str = ""
    message_id: str = ""
    """Set only for a message of the same room."""
    attachments: tuple[Attachment, ...] = ()
    is_excerpt: bool = False
    """Whether the quoting person selected only a part of the message."""
    cites: Citation | None = None
    """Set from our own record of the post, never from the platform."""
    is_forward: bool = False
    """Whether the quotation was forwarded or shared into the message, and not merely replied to."""
    is_request: bool = False
    """Whether it is a message of the earlier request that a redo has taken over."""
    is_event: bool = False
    """Whether it is a trigger's event, which no person has given."""
    is_linked: bool = False
    """Whether a step has read it by following a link. Such a quotation is never stored."""
    is_question: bool = False
    """Whether it is the step's question that a hint answers, which a model wrote."""
    is_preview: bool = False
    """Whether the platform may have given only the beginning of the message, which our own records can complete."""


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
    """The bots that the message is for, if the platform says. Otherwise its leading names decide."""
    forwards: tuple[Quote, ...] = ()
    """What was forwarded or shared into it, besides `quote`. A link's preview counts as such."""
    mentions: tuple[Mention, ...] = ()
    """The mentions in the text and in the quotations."""
    parts: tuple[str, ...] = ()
    """If it is a burst made into one request, the orders of its messages."""
    handle: str = ""
    """The "@name" or second id by which its author is mentioned, where such a mention comes without their id."""

    @property
    def identity(self) -> str:
        return f"{self.address.platform}:{self.key}"

    @property
    def writer(self) -> tuple[str, ...]:
        """The ids that a mention of its author can have."""
        return (self.author.id, self.handle) if self.handle else (self.author.id,)

    @property
    def quotations(self) -> tuple[Quote, ...]:
        return (self.quote, *self.forwards) if self.quote else self.forwards

    @property
    def is_only_spoken(self) -> bool:
        """Whether it is voice notes and nothing else."""
        return not self.text and 0 < len(self.voice_notes) == len(self.attachments)

    @property
    def voice_notes(self) -> tuple[Attachment, ...]:
        """The author's own voice notes, without those of a forward."""
        quoted = {file.id for quote in self.quotations for file in quote.attachments}
        return tuple(each for each in self.attachments if each.is_voice and each.id not in quoted)

    @property
    def all_attachments(self) -> tuple[Attachment, ...]:
        quoted = (attachment for quote in self.quotations for attachment in quote.attachments)
        return tuple(dict.fromkeys((*self.attachments, *quoted)))

    def with_quotations(self, changed: Callable[[Quote], Quote]) -> "Message":
        return self.replace(quote=self.quote and changed(self.quote), forwards=tuple(map(changed, self.forwards)))

    def with_texts(self, changed: Callable[[str], str]) -> "Message":
        """Changes its own words and those of its quotations alike."""
        message = self.replace(text=changed(self.text))
        return message.with_quotations(lambda quote: quote.replace(text=changed(quote.text)))

    def without_content(self) -> "Message":
        return self.replace(text="", quote=None, attachments=(), forwards=(), mentions=())


class Envelope(Record, frozen=True):
    """The stored form of a request or a command. Only an edit or a deletion of the message changes it."""

    task: str
    message: Message
    target: tuple[str, ...]
    route: str
    content_hash: str
    joins: str = ""
    """For a later message of a burst, the task that it is a part of. `task` is then only the envelope's own id."""

    @classmethod
    def of(cls, task: str, message: Message, target: tuple[str, ...], route: str) -> "Envelope":
        return cls(task, message, target, route, _hash(message.text))

    def has_text(self, text: str) -> bool:
        return self.content_hash == _hash(text)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
