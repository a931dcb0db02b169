"""What an attempt comes back with: words, a decision, or a failure."""

import hashlib
from math import ceil
from typing import Literal

import msgspec

from threadcrew.domain.bots.bot import Forget, Memory
from threadcrew.domain.builds.contracts import Built, Delivered
from threadcrew.domain.connections.usage import NeedConnection
from threadcrew.domain.federation.calls import PeerFiles
from threadcrew.domain.files.file import File, Unread
from threadcrew.domain.messages.message import Author
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.record import Record
from threadcrew.domain.settings import Preferences
from threadcrew.domain.task.intents import Intent
from threadcrew.domain.task.placements import Approval
from threadcrew.domain.task.plans import Plan, Role
from threadcrew.domain.task.waits import Awaited

Privacy = Literal["public", "private", "direct"]


class Command(Record, frozen=True, tag="command"):
    """A command that was typed, pressed as a button, or understood by the concierge."""

    verb: str
    """One of the verbs in `command_words.py`."""
    task: str | None = None
    digest: str | None = None
    """The version of the question that it answers, where that is known."""
    fits: tuple[str, ...] | None = None
    """The kinds of question that its words can answer."""
    text: str = ""
    """What follows the verb: what to change or remember, a bot's name, a code."""
    part: int = 0
    """The number of a report's part, or of a fact."""
    privacy: Privacy | None = None
    """The room's privacy, for the verbs that depend on it. None if the platform did not say."""

    @property
    def family(self) -> str:
        """The verb's first word, as "schedules" of "schedules_pause"."""
        return self.verb.partition("_")[0]


class HandOver(Record, frozen=True, tag="hand_over"):
    """The request goes to this bot instead."""

    bot: str
    done: str = ""
    """The outputs of the tools that were called before the hand-over."""


class PassOn(Record, frozen=True, tag="pass_on"):
    """The result calls for this bot as the next step."""

    bot: str


class AskFor(Record, frozen=True, tag="ask_for"):
    """A plan, designs or a schedule has to be drafted."""

    role: Role


class ForNow(Record, frozen=True, tag="for_now"):
    """The request names a time, but is no schedule, so its first step may begin."""


class Propose(Record, frozen=True, tag="propose"):
    plan: Plan
    files: tuple[str, ...] = ()
    """The ids of the request's files, which go to any peer's bot in the plan."""


class Suggest(Record, frozen=True, tag="suggest"):
    intent: Intent
    text: Phrase
    outline: str
    """A short form of the suggestion, for later prompts."""


class NeedApproval(Record, frozen=True, tag="need_approval"):
    """The step goes on from its transcript, once there is a verdict."""

    approval: Approval


class AskPerson(Record, frozen=True, tag="ask_person"):
    """The step goes on from its transcript, once the author has answered."""

    question: str
    choices: tuple[str, ...] = ()


class Decline(Record, frozen=True, tag="decline"):
    why: Phrase


class AskBack(Record, frozen=True, tag="ask_back"):
    question: Phrase
    subject: str
    """The question as plain text, for later prompts."""


class Personalise(Record, frozen=True, tag="personalise"):
    preferences: Preferences


class TakenResult(Record, frozen=True):
    """The step whose result a report has taken as it is. The report's first part begins with that text."""

    index: int
    bot: str
    length: int
    line: str = ""
    """The stamp of its line in the history, if the conversation that asked shows it already."""
    files: tuple[File, ...] = ()
    sources: tuple[str, ...] = ()
    cut_off: bool = False


class Report(Record, frozen=True, tag="report"):
    """The result, the conflicts, the contributions, and then the next steps."""

    parts: tuple[str, str, str, str]
    taken: TakenResult | None = None

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, self.parts))

    @property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self.parts)).hexdigest()


class NeedFiles(Record, frozen=True, tag="need_files"):
    """The step has to begin again with these files from earlier in the conversation."""

    files: tuple[File, ...] = ()


class Spoken(Record, frozen=True):
    """What was heard in a message's voice notes."""

    message_id: str
    sent_at: float
    words: str


class Transcribed(Record, frozen=True, tag="transcribed"):
    """A task's files once its audio has been heard. Its author's own voice notes have become words of the request."""

    files: tuple[File, ...]
    missing: tuple[Unread, ...]
    spoken: tuple[Spoken, ...]
    shown: tuple[Phrase, ...]


class Gathered(Record, frozen=True, tag="gathered"):
    """What the platform worker has fetched for a task."""

    files: tuple[File, ...] = ()
    missing: tuple[Unread, ...] = ()
    has_caught_up: bool = False
    why_not: Phrase | None = None
    has_audio: bool = False


class Reauthorized(Record, frozen=True, tag="reauthorized"):
    """A task's author as the platform knows them after a wait."""

    author: Author
    objection: Phrase | None = None


Decision = (
    Command
    | HandOver
    | PassOn
    | AskFor
    | ForNow
    | Propose
    | Suggest
    | Decline
    | AskBack
    | Personalise
    | Report
    | NeedFiles
    | NeedApproval
    | AskPerson
    | NeedConnection
    | Awaited
    | Reauthorized
    | Gathered
    | Transcribed
    | Built
    | Delivered
)


class CaughtUp(Record, frozen=True):
    """The platform worker's reply to a call for history."""

    failed: bool
    retry_after_s: float | None = None
    is_hidden: bool = False
    """Earlier messages were left out, since the room hides them from some of its readers."""

    def note(self, platform: str) -> Phrase | None:
        if self.is_hidden:
            return phrase("history.hidden")
        if self.retry_after_s is not None:
            return phrase("history.rate_limited", platform=platform, seconds=ceil(self.retry_after_s))
        return phrase("history.failed", platform=platform) if self.failed else None


class Outage(Record, frozen=True):
    """A model's provider is failing in a way that passes by itself."""

    since: float
    """When the first request that failed was made."""
    retry_after_s: float = 0
    """How long the provider last asked us to wait."""
    tries: int = 0
    saves: int = 0
    """`Tooling.saves` at the last failure. A higher count means that the step has made progress."""
    is_told: bool = False
    """The thread has been told about it."""


class Misconfiguration(Record, frozen=True):
    """A model cannot be used until its configuration is mended."""

    models_changed_at: float
    """Identifies the configuration that failed."""


class Result(Record, frozen=True):
    """What a worker hands in. `result_checks.judge` decides whether it counts."""

    text: str = ""
    cut_off: bool = False
    """The words end at the model's token limit."""
    error: Phrase | None = None
    outage: Outage | None = None
    misconfiguration: Misconfiguration | None = None
    is_capped: bool = False
    """A cap on spending, or a build's budget, was reached in mid-step."""
    final: bool = False
    """Another attempt would fail alike."""
    fault: str | None = None
    """Why the result fails its duty. The bot is told this on its next attempt."""
    denied: bool = False
    """One of the step's actions was denied. The result then counts even without text."""
    decision: Decision | None = None
    tokens: int = 0
    dollars: float | None = None
    """What a host says that it cost."""
    files: tuple[File, ...] = ()
    notes: tuple[Phrase, ...] = ()
    """Our own words under the answer, such as which file the bot could not read."""
    sources: tuple[str, ...] = ()
    """The URLs in the text that came from a tool."""
    learnt: tuple[Memory | Forget, ...] = ()
    """Changes to the bot's memory, which are stored only if the result is accepted."""
    peer: str = ""
    """The peer that the result comes from. Such a result is only text and files, and never a decision."""
    at_peer: PeerFiles | None = None
    """The result's files that have not arrived from that peer."""
