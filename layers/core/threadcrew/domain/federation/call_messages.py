"""The letters of a call. `docs/peer-protocol.md` describes them, and every later release has to keep to that."""

import hashlib
from typing import Annotated

from msgspec import Meta

from threadcrew.domain.federation.peer_messages import Body
from threadcrew.domain.federation.peers import Name
from threadcrew.domain.record import Record

# The protocol's own bounds, which stay as they are whatever becomes of ours.
LONGEST_REQUEST = 40_000
LONGEST_ANSWER = 200_000
LONGEST_EARLIER = 100_000
LONGEST_QUOTATIONS = 100_000
LONGEST_PLAN = 20_000
LONGEST_PASSAGE = 4_000
LONGEST_LINE = 200
LONGEST_NOTE = 2_000
MOST_EARLIER = 50
MOST_QUOTATIONS = 200
MOST_NOTES = 50
MOST_TOKENS = 10_000_000

Id = Annotated[str, Meta(pattern=r"\A[\w./:@-]{1,100}\Z")]
Key = Annotated[str, Meta(pattern=r"\A[a-z0-9-]{1,40}\Z")]
Word = Annotated[str, Meta(pattern=r"\A[a-z_]{1,40}\Z")]
Line = Annotated[str, Meta(max_length=LONGEST_LINE)]
Passage = Annotated[str, Meta(max_length=LONGEST_PASSAGE)]
Count = Annotated[int, Meta(ge=0, le=1_000_000_000)]
Time = Annotated[float, Meta(ge=0, le=9_000_000_000)]


class Source(Record, frozen=True):
    """By signing this, the caller vouches that this person asked in this room, and that the bot was added to it."""

    task: Key
    platform: Word
    room: Id
    circle: Key
    """Stands for all who see the answer. The bot's memory stays within it."""
    person: Id
    name: Line
    time_zone: Line = ""
    """The IANA name of the person's."""


class Quoted(Record, frozen=True):
    text: Passage
    summary: Line
    sha256: Annotated[str, Meta(max_length=64)]
    author: Line = ""

    @classmethod
    def of(cls, text: str, author: str) -> "Quoted":
        return cls(text, " ".join(text.split())[:LONGEST_LINE], _sha256(text), author)

    @property
    def is_whole(self) -> bool:
        return self.sha256 == _sha256(self.text)


class Quotation(Record, frozen=True):
    text: Annotated[str, Meta(max_length=LONGEST_QUOTATIONS)]
    author: Line = ""
    is_forward: bool = False


class Earlier(Record, frozen=True):
    bot: Line
    text: Annotated[str, Meta(max_length=LONGEST_EARLIER)]


class SentBack(Record, frozen=True):
    text: Passage
    fault: Passage


class Chain(Record, frozen=True):
    step: Count
    steps: Count
    earlier: Annotated[tuple[Earlier, ...], Meta(max_length=MOST_EARLIER)] = ()
    plan: Annotated[str, Meta(max_length=LONGEST_PLAN)] = ""
    is_proposal: bool = False
    duty: Passage = ""
    sent_back: SentBack | None = None


class Begin(Body, frozen=True, tag="calls.start"):
    key: Key
    bot: Annotated[str, Meta(pattern=r"\A[\w-]{1,80}\Z")]
    source: Source
    path: Annotated[tuple[Name, ...], Meta(min_length=1, max_length=8)]
    """The deployments that the request has come through. The last is the sender."""
    request: Annotated[str, Meta(max_length=LONGEST_REQUEST)]
    since: Time
    """When this key was first sent."""
    deadline: Time
    """After this it must not begin."""
    window_s: Count
    """The longest silence that the caller puts up with."""
    quote: Quoted | None = None
    chain: Chain | None = None
    quotations: Annotated[tuple[Quotation, ...], Meta(max_length=MOST_QUOTATIONS)] = ()
    """Sent where `quote` cannot hold them. A home that knows this field reads it in place of `quote`."""
    has_files: bool = False
    """They stay with the caller. The bot is told, so that it does not answer as if it had seen them."""


class Retry(Begin, frozen=True, tag="calls.retry"):
    """The same step once more. Only the audit tells it from a start."""


class Stop(Body, frozen=True, tag="calls.stop"):
    key: Key


class Started(Body, frozen=True, tag="calls.started"):
    key: Key
    number: Count
    """Grows, so that a word which was overtaken can be told."""
    awaits_approval: bool = False


class Note(Record, frozen=True):
    """What stands under an answer. The caller words it, and leaves out a kind that it does not know."""

    kind: Word
    text: Annotated[str, Meta(max_length=LONGEST_NOTE)] = ""
    url: Annotated[str, Meta(max_length=LONGEST_NOTE)] = ""


class Answered(Body, frozen=True, tag="calls.result"):
    key: Key
    text: Annotated[str, Meta(max_length=LONGEST_ANSWER)]
    notes: Annotated[tuple[Note, ...], Meta(max_length=MOST_NOTES)] = ()
    denied: bool = False
    tokens: Annotated[int, Meta(ge=0, le=MOST_TOKENS)] = 0


class Refused(Body, frozen=True, tag="calls.refused"):
    """The bot has not acted, and never will for this key."""

    key: Key
    cause: Word


class Failed(Body, frozen=True, tag="calls.failed"):
    key: Key
    cause: Word
    may_have_acted: bool = False


class TimedOut(Body, frozen=True, tag="calls.timed_out"):
    key: Key
    may_have_acted: bool = False


Ending = Answered | Refused | Failed | TimedOut
"""Each key has one, however often it is asked for."""


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
