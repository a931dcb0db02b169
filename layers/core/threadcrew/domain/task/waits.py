"""A step's wait for a time, a reply or an event. A waiting task keeps a due time, and holds no turn or worker.

However a wait ends, the step goes on from its transcript, and looks again for what it needs.
"""

from typing import Literal

from threadcrew.domain.messages.lines import Line
from threadcrew.domain.messages.message import Address, Author
from threadcrew.domain.phrases import Phrase
from threadcrew.domain.record import Record

MOST_WAITERS = 25
"""An event changes all of its tasks in one transaction, which writes at most 100 items."""


class Wait(Record, frozen=True):
    until: float
    closing: Phrase
    """What the question's post says, if the wait lasts until then."""
    event: str = ""
    """The name of an event that ends the wait earlier."""
    about: Phrase | None = None
    """For a wait that a bot has asked for, what it is for and until when."""


class Ending(Record, frozen=True):
    """Why a step goes on. After `hint` and `too_many` it has not waited."""

    how: Literal["deadline", "reply", "event", "button", "hint", "too_many"]
    place: Address | None = None
    """The conversation of the reply, which may be a thread under the wait's post."""
    event: str = ""
    """The id of the trigger's event."""


class WaitRequest(Record, frozen=True):
    """What a bot asks to wait for, in its own words and not yet checked."""

    until: str = ""
    say: str = ""
    reply_from: str = ""
    trigger: str | None = None
    filter: str = ""
    is_repeated: bool = False
    """Whether the bot has asked for an event before, and so may have been shown what a filter has to fit."""


class Awaited(Record, frozen=True, tag="awaited"):
    """What a bot's tool call waits for: its deadline alone, a person's reply, or a trigger's event."""

    call: str
    until: float
    say: str = ""
    """The bot's words, for the wait's post."""
    after: str = ""
    """The order of the last message that the step has seen. Only a later one is a reply."""
    person: Author | None = None
    trigger: str = ""
    filter: str = ""
    """The JMESPath expression that the event has to meet."""
    stage: Literal["asked", "begun", "over"] = "asked"
    was_posted: bool = False
    ending: Ending | None = None

    @property
    def kind(self) -> Literal["time", "reply", "event"]:
        return "reply" if self.person else "event" if self.trigger else "time"

    def is_reply(self, line: Line) -> bool:
        return self.person is not None and self.person.id in line.writer and self.after < (line.order or "")


class Watch(Record, frozen=True):
    """A task's entry among those that wait for a trigger's events."""

    trigger: str
    task: str
    filter: str


class Waits(Record, frozen=True):
    """What a task keeps of the waits that its bots have asked for, beyond the step that asked."""

    made: int = 0
    ended_at: float = 0
    """When the last one ended. The task's steps see the conversation up to then."""


class Waiters(Record, frozen=True):
    """The tasks that wait for one event. Beginning to wait and the event both write it, so neither misses the other."""

    event: str
    tasks: tuple[str, ...] = ()
    until: float = 0
    version: int = 0

    def joined_by(self, task: str, until: float) -> "Waiters":
        """Adds a waiting task. Beyond `MOST_WAITERS` the oldest is dropped, and then waits until its deadline."""
        tasks = (*(each for each in self.tasks if each != task), task)[-MOST_WAITERS:]
        return self.replace(tasks=tasks, until=max(self.until, until))
