"""The peer messages of a call. Every later release must keep to `docs/peer-protocol.md`, which describes them."""

import hashlib
from typing import Annotated

from msgspec import Meta

from threadcrew.domain.federation.peer_messages import Body
from threadcrew.domain.federation.peers import Name
from threadcrew.domain.record import Record

# The protocol's limits, which stay fixed even if our own change.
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
MOST_FILES = 20
MOST_FILE_BYTES = 100 * 1024 * 1024
"""The size of all the files of a call together, and of all those of its result."""

Id = Annotated[str, Meta(pattern=r"\A[\w./:@-]{1,100}\Z")]
Key = Annotated[str, Meta(pattern=r"\A[a-z0-9-]{1,40}\Z")]
Word = Annotated[str, Meta(pattern=r"\A[a-z_]{1,40}\Z")]
Line = Annotated[str, Meta(max_length=LONGEST_LINE)]
Passage = Annotated[str, Meta(max_length=LONGEST_PASSAGE)]
Count = Annotated[int, Meta(ge=0, le=1_000_000_000)]
Time = Annotated[float, Meta(ge=0, le=9_000_000_000)]
Url = Annotated[str, Meta(max_length=300)]


class OfferedFile(Record, frozen=True):
    id: Id
    name: Line
    size: Annotated[int, Meta(ge=0, le=MOST_FILE_BYTES)]
    sha256: Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]


Files = Annotated[tuple[OfferedFile, ...], Meta(max_length=MOST_FILES)]


class Source(Record, frozen=True):
    """Who asked, and where. The caller's signature vouches for that, and that the bot was added to the room."""

    task: Key
    platform: Word
    room: Id
    circle: Key
    """An opaque id of the answer's audience, which scopes the bot's memory."""
    person: Id
    name: Line
    time_zone: Line = ""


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
    """The call must not begin after this time."""
    window_s: Count
    """The longest that the caller waits without a message."""
    quote: Quoted | None = None
    chain: Chain | None = None
    quotations: Annotated[tuple[Quotation, ...], Meta(max_length=MOST_QUOTATIONS)] = ()
    """Sent where `quote` cannot hold them. A home that knows this field reads it in place of `quote`."""
    has_files: bool = False
    """Whether the step has files, offered or not. A bot that gets none is told, so that it does not pretend."""
    files: Files = ()
    url: Url = ""
    """Where `files` are fetched."""
    has_more_files: bool = False
    """Whether the caller kept back files besides those that it offers."""


class Retry(Begin, frozen=True, tag="calls.retry"):
    """A retry of a step. It differs from `Begin` only in the audit."""


class Stop(Body, frozen=True, tag="calls.stop"):
    key: Key


class Started(Body, frozen=True, tag="calls.started"):
    key: Key
    number: Count
    """A sequence number, by which the caller ignores a late message."""
    awaits_approval: bool = False


class Note(Record, frozen=True):
    """A note under an answer. The caller words it, and ignores a kind that it does not know."""

    kind: Word
    text: Annotated[str, Meta(max_length=LONGEST_NOTE)] = ""
    url: Annotated[str, Meta(max_length=LONGEST_NOTE)] = ""
    detail: Line = ""


class Answered(Body, frozen=True, tag="calls.result"):
    key: Key
    text: Annotated[str, Meta(max_length=LONGEST_ANSWER)]
    notes: Annotated[tuple[Note, ...], Meta(max_length=MOST_NOTES)] = ()
    denied: bool = False
    tokens: Annotated[int, Meta(ge=0, le=MOST_TOKENS)] = 0
    files: Files = ()
    url: Url = ""
    """Where `files` are fetched."""
    saw_files: bool = False
    """Whether the home knew of the call's `files`. If so, its notes name each one that the bot did not read."""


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
"""How a call ended. A repeat of its key gets the same ending."""


class CallGrant(Body, frozen=True, tag="calls.grant"):
    """Asks for one file of a call, or of its result. It travels in a URL."""

    key: Key
    file: Id
    is_of_result: bool = False


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
