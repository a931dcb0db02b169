"""A task: one request from start to end."""

import hashlib
from enum import StrEnum
from typing import Any

from msgspec import field

from threadcrew.domain.builds.contracts import Built
from threadcrew.domain.connections.usage import Usage
from threadcrew.domain.federation.calls import Caller, Clearance, PeerCall
from threadcrew.domain.files.file import File, Unread
from threadcrew.domain.hosts.host_usage import HostUsage
from threadcrew.domain.messages.message import Address, Author, Message
from threadcrew.domain.messages.posts import Content, EphemeralMessage, Notice, Status
from threadcrew.domain.people import access
from threadcrew.domain.phrases import Phrase
from threadcrew.domain.record import Record
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task.absences import Absence
from threadcrew.domain.task.approval_posts import ApprovalPost
from threadcrew.domain.task.attempt_results import Misconfiguration, Outage, Result, Spoken, Suggest
from threadcrew.domain.task.hand_overs import HandOvers
from threadcrew.domain.task.hints import Hint, Offer
from threadcrew.domain.task.intents import Intent
from threadcrew.domain.task.origins import Scope
from threadcrew.domain.task.placements import Approval, Deciders, Placement, Tooling
from threadcrew.domain.task.plans import Plan, Role, Step, steps_for
from threadcrew.domain.task.questions import Question
from threadcrew.domain.task.sources import source_of
from threadcrew.domain.task.waits import Awaited, Wait, Waits, Watch
from threadcrew.domain.task.worklog import Worklog
from threadcrew.domain.triggers.event import Firing

_ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"


def task_id(message: Message) -> str:
    """Derives a task's id from its message's identity. It begins with a digit, so no word looks like an id."""
    first, *rest = hashlib.sha256(message.identity.encode()).digest()[:12]
    return str(first % 10) + "".join(_ID_ALPHABET[byte % 32] for byte in rest)


class State(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    UNCONFIRMED = "unconfirmed"
    PAUSED = "paused"
    DONE = "done"
    REFUSED = "refused"
    STOPPED = "stopped"


_STATUS = {
    State.WAITING: Status.RECEIVED,
    State.RUNNING: Status.RECEIVED,
    State.UNCONFIRMED: Status.ASKING,
    State.PAUSED: Status.FAILED,
    State.DONE: Status.DONE,
    State.REFUSED: Status.FAILED,
    State.STOPPED: Status.STOPPED,
}


class Attempt(Record, frozen=True):
    number: int
    lease_until: float
    claimed: bool = False
    result: Result | None = None
    placement: Placement | None = None
    """Set if the attempt runs on a host."""
    peer: str | None = None
    """The deployment whose bot it has called."""
    stream_slot: str | None = field(default=None, name="preview")
    streamed_at: float = field(default=0, name="previewed_at")
    streamed_checksum: int = field(default=0, name="previewed")


class FinishedStep(Record, frozen=True):
    index: int
    bot: str
    text: str
    files: tuple[File, ...] = ()
    sources: tuple[str, ...] = ()
    cut_off: bool = False
    written_in: str = ""
    """The task that it comes from, if a redo has taken it over."""


class Joined(Record, frozen=True):
    """A later message of the burst that a task began with."""

    envelope: str
    request_id: str


class Needs(Record, frozen=True):
    """What has to be fetched, converted or transcribed before the next step."""

    history: bool = False
    earlier_files: bool = False
    """Unused. Tasks that release 0.1.0 stored may have it."""
    made_files: bool = False
    """Whether to convert only the files that steps have made, since the request's are converted already."""
    transcripts: bool = False
    follow_ups: bool = False
    """The request came late to a thread that we had no part in, so follow-ups may have overtaken it."""
    author: bool = False
    """The task has waited, so all that it needs is its author's present rights."""
    from_peer: bool = False
    """All that it needs is the files of a peer's call, or those of the peer's result in `Task.draft`."""


class Redo(Record, frozen=True):
    """What a task has taken over from a finished crew."""

    task: str
    step: int
    """The index of the first step that runs again."""
    requests: int
    """How many messages of the earlier request its envelope was given."""
    elsewhere: tuple[tuple[Address, str], ...] = ()
    """The place and id of each of those that is in another room: the hints that were given in a task room."""


class FeatureState(Record, frozen=True):
    """What features store on a task. A new feature adds one optional field here, and none to `Task`."""

    hand_overs: HandOvers = HandOvers()
    worklog: Worklog | None = None
    redo: Redo | None = None
    hints: tuple[Hint, ...] = ()
    offer: Offer | None = None
    """Set if this request is a hint to another task."""
    read_beyond_at: int | None = None
    """The index of the first step whose words may repeat other conversations. A plan's drafting counts as 0."""
    wait: Wait | None = None
    waits: Waits = Waits()
    connections: Usage | None = None
    firing: Firing | None = None
    """Set if a trigger has opened the task, or the crew that it redoes."""
    absence: Absence | None = None
    clearance: Clearance | None = None


class Task(Record, frozen=True):
    id: str
    address: Address
    author: Author
    request_id: str
    order: str
    scope: Scope
    steps: tuple[Step, ...]
    """A decision replaces the steps: the concierge's gives way to the planner's, and that to the plan's."""
    state: State
    created_at: float
    progress_at: float
    """Reminders count from here."""
    route: str = ""
    """The rule that chose the first bot, or the source's name if the task has no message."""
    joined: tuple[Joined, ...] = ()
    deleted: tuple[str, ...] = ()
    """The ids of its messages that were deleted before it had ended."""
    held_until: float = 0
    """The first step waits until this time for the rest of a message that the platform may have split."""
    lacks_request: bool = False
    """Whether the author has so far only mentioned us or named bots, as in a comment whose forward is to come."""
    may_be_for_later: bool = False
    """Set until a person's request begins. Meanwhile, an attempt in the model function only asks if it is for later."""
    taken_back: int = 0
    """The last attempt that was taken back because a later message of its burst came."""
    knows_host_is_away: bool = False
    """The room has been told that the host was away for the attempt that was taken back."""
    host_usage: HostUsage | None = None
    """The usage of the last attempt that a host has claimed."""
    dispatched_at: float = 0
    queues: bool = True
    """Whether the task takes turns. It does not if it may answer a question, or has left for a host or a person."""
    may_answer: dict[str, str] = {}
    """The digests of the open questions that the message could answer, by task."""
    press: str | None = None
    """For a button press or a native command, the platform's encrypted handle for our response."""
    echoed: bool = False
    """The room sees the request only in our echo of it."""
    needs: Needs | None = None
    has_gap: bool = False
    """The platform may have earlier messages that our history lacks."""
    files: tuple[File, ...] = ()
    opened: tuple[str, ...] = ()
    """The ids of the files that a bot has opened from the conversation."""
    missing: tuple[Unread, ...] = ()
    spoken: tuple[Spoken, ...] = ()
    """What its author's voice notes say. It is a part of the request."""
    heard_in: tuple[str, ...] = ()
    """The slots of the notices that show what was heard in its audio."""
    schedule: str | None = None
    """The id of the schedule that started the task."""
    caller: Caller | None = None
    history_note: Phrase | None = None
    """Why the earlier messages could not be read."""

    plan: Plan | None = None
    suggestion: Suggest | None = None
    question: Question | None = None
    """The open question that holds up the whole task. An approval holds up only its step, and is kept there."""
    confirmed_at: float = 0
    edit: str = ""
    """The change that the author asked for in the plan or the suggestion."""
    exchange: tuple[tuple[str, str], ...] = ()
    """The planner's questions, and the author's answers."""
    opening_room: bool = False
    workplace: Address | None = None
    """The task room, if the crew works in one."""
    tokens: int = 0
    budgets: int = 1
    """How many times the configured budget it may use."""
    allowed: tuple[str, ...] = ()
    """The kinds of action that need no more approval, each as "bot:kind"."""
    deciders: Deciders | None = None
    """Who could decide on the last approval."""

    run: int = 1
    token: str | None = None
    """The Step Functions task token of the execution that waits for this task to change."""
    is_direct: bool = False
    """Set while the model function is in charge of the task, which has no execution."""
    step: int = 0
    attempt: Attempt | None = None
    tooling: Tooling | None = None
    call: PeerCall | None = None
    attempts: int = 0
    """Counts over all steps, so that an attempt's number is never used twice."""
    failures: int = 0
    sent_back: Result | None = None
    draft: Result | None = None
    """A host's or a peer's result, which the next attempt only reviews."""
    built: Built | None = None
    """What came of its build's last round."""
    retry_at: float = 0
    outage: Outage | None = None
    """The provider's outage that the step is waiting out."""
    misconfiguration: Misconfiguration | None = None
    """Set while it is paused until `apply` changes the models."""
    reminders: int = 0
    reason: Phrase | None = None
    """Why the last attempt failed, or why the task is paused."""
    pauses: int = 0
    """Counts the pauses, including a change of reason during one. Each gets its own notice."""

    updated_at: float = 0
    due_at: float | None = None
    version: int = 0
    interruptions: int = 0
    """How many of its attempts a restart has cut short."""
    features: FeatureState = FeatureState()

    @classmethod
    def of(cls, message: Message, scope: Scope, bots: tuple[str, ...], state: State, now: float) -> "Task":
        origin = message.address, message.author, message.id, message.order, scope
        return cls(task_id(message), *origin, steps_for(bots), state, now, now)

    @property
    def active(self) -> bool:
        return self.state in (State.WAITING, State.RUNNING)

    @property
    def unfinished(self) -> bool:
        return self.active or self.state in (State.PAUSED, State.UNCONFIRMED)

    @property
    def is_unattended(self) -> bool:
        """An unattended task cannot give commands or make bots or schedules, and follow-ups ignore it."""
        return source_of(self.route).is_unattended

    @property
    def is_quiet(self) -> bool:
        """Whether an event has opened the task, and the room has seen nothing of it."""
        return self.features.firing is not None and self.features.firing.is_quiet

    @property
    def has_message(self) -> bool:
        """Whether a person wrote the request in one of our rooms, unlike a schedule's run or a peer's call."""
        return source_of(self.route).has_message

    @property
    def current(self) -> Step:
        """The step that is next or under way, or the last one when all are finished."""
        return self.steps[min(self.step, len(self.steps) - 1)] if self.steps else Step(CONCIERGE)

    @property
    def bot(self) -> str:
        return self.current.bot

    @property
    def bots(self) -> tuple[str, ...]:
        return tuple(step.bot for step in self.steps)

    @property
    def working_steps(self) -> tuple[Step, ...]:
        return tuple(step for step in self.steps if step.role is Role.WORK)

    @property
    def is_chain(self) -> bool:
        return bool(self.working_steps)

    @property
    def has_checklist(self) -> bool:
        return self.is_chain or self.features.worklog is not None

    @property
    def has_results(self) -> bool:
        """Whether results of steps may be stored with it. A redo can begin with its first step's old one."""
        return self.step > 0 or self.features.redo is not None

    @property
    def sees_conversation(self) -> bool:
        """False for a peer's call, for the trial of an untested bot, and for a build, which may be published."""
        return self.caller is None and self.current.role not in (Role.TRIAL, Role.BUILD)

    @property
    def stands_alone(self) -> bool:
        """Whether the step runs outside the conversation: it is told its part, and an agent gets a new context."""
        return self.is_chain or not self.sees_conversation

    @property
    def files_given(self) -> tuple[File, ...]:
        """A step that does not see the conversation gets none of the files that were opened from it."""
        return tuple(file for file in self.files if self.sees_conversation or file.id not in self.opened)

    @property
    def intent(self) -> Intent | None:
        return self.suggestion.intent if self.suggestion else None

    @property
    def needs_turn(self) -> bool:
        """A chain leaves the turn when it starts, so that people can keep talking."""
        return self.active and self.queues and not (self.is_chain and self.attempts)

    @property
    def is_taken_as_hint(self) -> bool:
        return self.features.offer is not None and self.features.offer.is_taken

    @property
    def hints_taken(self) -> int:
        """How many hints and answers its steps have taken from its author."""
        return sum(hint.is_taken for hint in self.features.hints)

    @property
    def status(self) -> Status:
        if self.active and self.is_taken_as_hint:
            return Status.DONE
        return Status.ASKING if self.active and self.open_approval else _STATUS[self.state]

    @property
    def wait(self) -> Wait | None:
        """What its step is waiting for."""
        return self.features.wait if self.state is State.UNCONFIRMED else None

    @property
    def awaited(self) -> Awaited | None:
        """What a bot has asked to wait for, from its call until its step goes on."""
        last = self.tooling.waits[-1] if self.unfinished and self.tooling and self.tooling.waits else None
        return last if last and last.stage != "over" else None

    @property
    def is_under_way(self) -> bool:
        """Whether the task will go on by itself: it is active, or in a wait that a bot has asked for."""
        return self.active or (self.wait is not None and self.awaited is not None)

    @property
    def watch(self) -> Watch | None:
        awaited = self.awaited
        if awaited is None or awaited.ending or not awaited.trigger:
            return None
        return Watch(awaited.trigger, self.id, awaited.filter)

    @property
    def placement(self) -> Placement | None:
        return self.attempt.placement if self.attempt else None

    @property
    def approval(self) -> Approval | None:
        acting = self.placement or self.tooling
        return acting.approval if acting else None

    @property
    def open_approval(self) -> Approval | None:
        return self.approval if self.approval and self.approval.verdict is None else None

    @property
    def action(self) -> ApprovalPost | None:
        host = self.placement.host if self.placement else None
        return ApprovalPost(self.approval, self.id, self.bot, host, self.deciders) if self.approval else None

    @property
    def open_question(self) -> Question | None:
        return action.question if self.open_approval and (action := self.action) else self.question

    @property
    def outlet(self) -> Address:
        """Where its steps' results are posted."""
        return self.workplace or self.address

    def attempted(self, **changes: Any) -> "Task":
        assert self.attempt
        return self.replace(attempt=self.attempt.replace(**changes))

    def placed(self, **changes: Any) -> "Task":
        assert self.placement
        return self.attempted(placement=self.placement.replace(**changes))

    def is_at(self, address: Address) -> bool:
        """Whether the address is the conversation that asked, or is in the task room."""
        return address == self.address or self.workplace in (address, address.replace(thread=""))

    def is_in_room_of(self, address: Address) -> bool:
        return address.room_key == self.address.room_key or self.is_at(address)

    def as_said(self, content: Content) -> Content:
        """Whoever presses a button or uses a native command is answered in private."""
        if self.press is not None and isinstance(content, Notice) and content.slot is None:
            return EphemeralMessage(content.phrase, self.author.id, self.press)
        return content.replace(is_of_a_guest=True) if self.author.home and isinstance(content, Notice) else content

    def was_asked_by(self, message_id: str) -> bool:
        return message_id in (self.request_id, *(each.request_id for each in self.joined))

    def obeys(self, person: Author) -> bool:
        return access.is_master(person, self.author.id)
