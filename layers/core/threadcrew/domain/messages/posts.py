"""What goes out to a chat, and its way through the outbox."""

from enum import StrEnum

from threadcrew.domain.files.file import File
from threadcrew.domain.messages.message import Address, Author, Citation
from threadcrew.domain.messages.outgoing import Outgoing
from threadcrew.domain.phrases import Phrase
from threadcrew.domain.record import Record
from threadcrew.domain.task.origins import Scope

SENDING_WINDOW_S = 30
"""No other worker touches a post for this long after one began to send it."""
LONGEST_BACKOFF_S = 300
MOST_TRIES = 10
"""The most tries for an optional call, such as a reaction or an edit. With backoff they span about 15 minutes."""
ECHO_SLOT = "request"
HEAD_SLOT = "head"
"""The slot of the answer under which a trigger's later events with the same key go."""


class Status(StrEnum):
    """What a request shows as a reaction."""

    RECEIVED = "received"
    ASKING = "asking"
    DONE = "done"
    FAILED = "failed"
    STOPPED = "stopped"


class Section(Record, frozen=True):
    text: str
    label: Phrase | None = None


class Answer(Record, frozen=True, tag="answer"):
    """A bot's words. They count as history."""

    bot: str
    sections: tuple[Section, ...]
    mention: Author | None = None
    files: tuple[File, ...] = ()
    slot: str | None = None
    """The slot of the streamed post that this answer replaces."""
    cites: Citation | None = None
    sources: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return "\n\n".join(section.text for section in self.sections if section.text)


class Button(Record, frozen=True):
    label: Phrase
    value: str


class Mark(StrEnum):
    """How far an item of a checklist has come. The values are the task statuses of Slack's API."""

    PENDING = "pending"
    CURRENT = "in_progress"
    DONE = "complete"
    FAILED = "error"

    @property
    def symbol(self) -> str:
        return {Mark.PENDING: "○", Mark.CURRENT: "▸", Mark.DONE: "✓", Mark.FAILED: "✗"}[self]


class Item(Record, frozen=True):
    """One line of a checklist."""

    mark: Mark
    words: Phrase
    is_nested: bool = False
    """The item is a part of the step above it."""


class PlainItem(Record, frozen=True):
    """An item in plain text, for a platform that draws checklists itself."""

    mark: Mark
    text: str
    is_nested: bool


class PlainChecklist(Record, frozen=True):
    title: str
    items: tuple[PlainItem, ...]


class Notice(Record, frozen=True, tag="notice"):
    """Our own words. No bot sees them."""

    phrase: Phrase
    slot: str | None = None
    """A task's first notice for a slot is posted, and each later one edits that post."""
    buttons: tuple[Button, ...] = ()
    digest: str | None = None
    """The digest of the question that the post asks."""
    mention: Author | None = None
    kind: str = ""
    """The kind of question that the notice shows, open or closed, or "paused" while a pause lasts."""
    only_edits: bool = False
    """If its slot has no post, nothing is posted."""
    items: tuple[Item, ...] = ()
    """The lines of a checklist, which follow the phrase."""
    is_of_a_guest: bool = False
    """Whether a shared room's guest has asked for its task."""
    asked_in: Address | None = None
    """For a notice to a direct chat, the conversation to tell if the platform refuses it."""


class EphemeralMessage(Record, frozen=True, tag="whisper"):
    """The response to a button or a native command, or a guest's refusal, for that person alone."""

    phrase: Phrase
    person: str
    press: str
    file: File | None = None
    """The file that the press asked for. The phrase is said only if the platform does not take it."""


class Echo(Record, frozen=True, tag="echo"):
    """Shows a request that came as a native command or from a schedule, and so is no message that others could see."""

    phrase: Phrase
    press: str = ""
    """The handle of the native command. Empty for an unattended task."""


class PartialAnswer(Record, frozen=True, tag="preview"):
    """The beginning of an answer that is still being written."""

    text: str
    slot: str
    author: str
    bot: str


class Retraction(Record, frozen=True, tag="retraction"):
    """Deletes the post in a slot, such as a streamed post that no answer has followed."""

    slot: str


class OpenRoom(Record, frozen=True, tag="open_room"):
    topic: str
    author: str
    scope: Scope


class CloseRoom(Record, frozen=True, tag="close_room"):
    room: Address


class Reaction(Record, frozen=True, tag="reaction"):
    status: Status
    replaces: Status | None = None
    message_id: str = ""
    """Set for a later message of a burst. Otherwise the reaction is on the task's request."""


Content = Answer | Notice | EphemeralMessage | Echo | PartialAnswer | Retraction | Reaction | OpenRoom | CloseRoom


class Layout(Record, frozen=True):
    """How an answer is cut into parts."""

    digest: str
    start: int = 0
    """How many parts of an earlier layout were sent before its first."""


class Post(Outgoing, frozen=True):
    id: str
    """Sorts the posts of a conversation in the order of their causes."""
    task: str
    """The task's id. Empty for a notice to the owners or about a schedule."""
    address: Address
    request_id: str
    """The platform's id of the message that this responds to. Empty in another conversation."""
    content: Content
    parts_sent: int = 0
    layout: Layout | None = None
    in_doubt: bool = False
    """The next part may already be on the platform."""
    tries: int = 0
    """How often the next part has been tried, whatever came of it."""
    echoed: bool = False
    """The message that it responds to is its task's echo."""

    @property
    def part_id(self) -> str:
        """Names the next part, for platforms that let us recognise it later."""
        return f"{self.id}-{self.parts_sent}"

    def sending(self, now: float) -> "Post":
        return self.replace(in_doubt=True, not_before=now + SENDING_WINDOW_S, tries=self.tries + 1)

    def part_sent(self) -> "Post":
        return self.replace(parts_sent=self.parts_sent + 1, in_doubt=False, not_before=0, failures=0, tries=0)

    def failed(self, now: float) -> "Post":
        failures = self.failures + 1
        return self.replace(failures=failures).deferred(now, min(2**failures, LONGEST_BACKOFF_S))


class Posted(Record, frozen=True):
    """One of our messages on a platform, kept so that a reply to it can be understood."""

    task: str
    bot: str | None = None
    """None for a notice."""
    text: str = ""
    digest: str | None = None
    """The digest of the question that the post asks."""
    line: str = ""
    """The stamp of an answer's line in the history."""
    cites: Citation | None = None
    words: str | None = None
    """The part of the answer's text that this message shows, in its platform's markup. None if it has all of it."""
    attachment: str = ""
    """The id of the answer's attachment that this message carries."""
    parts: tuple[str, ...] = ()
    """The ids of an answer's messages, if it has several. Only a record under the answer's `line` has them."""


class Slot(Record, frozen=True):
    """The post that a task edits."""

    message_id: str
    order: str
    """Comparable with the order of people's messages."""
    streamed: str | None = None
    """All that has been sent, while the platform itself streams it."""
    not_before: float = 0
    part: int | None = None
    """For a question's post, which of its parts the message shows, counted from 0."""
