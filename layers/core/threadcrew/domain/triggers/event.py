"""What a trigger receives, and what becomes of it."""

from typing import Literal

from threadcrew.domain.messages.message import Author, Message
from threadcrew.domain.messages.posts import Echo
from threadcrew.domain.record import Record

MAX_EVENT_BYTES = 1024 * 1024
MAX_KEY_CHARS = 200

Outcome = Literal["due", "filtered", "duplicate", "gathered", "task", "woke", "unawaited", "refused"]
"""An event is `due` until it has one of the others. `unawaited` is an event that was only for waits, and ended none."""


def event_id(received_at: float, suffix: str) -> str:
    """Returns an id that sorts by time. Without a suffix, it sorts before all the ids of that moment."""
    return f"{received_at:017.6f}-{suffix}"


TURNED_AWAY: tuple[Outcome, ...] = ("filtered", "duplicate", "refused")


class Arrival(Record, frozen=True):
    """An event as its source hands it in."""

    body: str
    """JSON, or else any text, which a filter sees as one string."""
    delivery: str = ""
    """The sender's id for the event. Without one, the same body is a duplicate for five minutes."""
    post: Message | None = None
    """The post that the event is, or is about. It is answered at this message's address."""
    asker: Author | None = None
    """The person who has set it off, by a post or a reaction. The task then runs as them."""
    digest: str = ""
    """The hash of the raw request body. If set, duplicates are found by it instead of by `body`."""
    is_body_unique: bool = False
    """Whether no two of the sender's deliveries have one body. The same body under another id is then a replay."""
    objection: str = ""
    """The key of the phrase that says why its source refuses it, if it does."""


class Event(Record, frozen=True):
    """The lasting record of an event. Its body is stored apart, for a shorter time."""

    trigger: str
    id: str
    """Sorts a trigger's events by the time at which they were received."""
    received_at: float
    outcome: Outcome
    key: str = ""
    """The value of the trigger's `key`."""
    task: str = ""
    """The task that it has opened, joined or woken."""
    reason: str = ""
    """The key of the phrase that says why it was refused or filtered. That phrase has to take no values."""
    room: str = ""
    """The key of the only room whose waits may see it. A trigger can move, and no wait sees a post."""
    leads_storm: bool = False
    """It is the gathered event for which the storm's task was opened. The others have joined that task."""
    version: int = 0

    @property
    def opens_task(self) -> bool:
        return self.outcome == "task" or self.leads_storm


class DueEvent(Record, frozen=True):
    """An event that awaits its task, with all that is needed to open it."""

    event: Event
    text: str
    """The body as a model is shown it."""
    post: Message | None = None
    asker: Author | None = None


class Receipt(Record, frozen=True):
    """An event's idempotency key."""

    event: str
    until: float
    version: int = 0


class Firing(Record, frozen=True):
    """What a task knows of the trigger that opened it."""

    trigger: str
    bots: tuple[str, ...] = ()
    """The bots that the trigger's request names, by themselves or as a crew. No other may reach a host."""
    events: int = 1
    is_quiet: bool = False
    """The room has seen nothing of the task so far."""
    held_echo: Echo | None = None
    """What the room is shown in place of a request, once the task has something to say."""
    heads_thread: bool = False
    """Later events with the same key go under its answer."""
    replies_to: str = ""
    """On a platform without threads, the id of the message that heads those of its key."""
    is_silent: bool = False
    """Its bot has decided that the event needs no post."""
    shown: tuple[str, ...] = ()
    """The ids of a storm's events whose bodies its request quotes."""
    counted: tuple[str, ...] = ()
    """The digests of the keys that a storm's request lists."""
