"""Hints: what an author writes while their task runs. The answer to a step's question is one too.

A hint is first a waiting request of its own, with an `Offer`. The task that it is offered to has a `Hint` for it.
"""

from enum import StrEnum

from threadcrew.domain.record import Record

LONGEST_QUESTION, MOST_CHOICES, LONGEST_CHOICE = 1_500, 20, 200
"""The limits on a step's question, in the model function and on a host."""


class Offer(Record, frozen=True):
    """Marks a request that another task may take as a hint, or has taken."""

    to: str
    answers: str = ""
    """The digest of the step's question that the request answers."""
    changes_approval: bool = False
    """The request was written to an open approval, or has withdrawn one."""
    is_taken: bool = False
    is_set_aside: bool = False
    """The step has given it back. Its own execution then queues it, which the model function may not do."""
    is_behind: bool = False
    """The request waits until an earlier hint of its author's has been offered."""
    followers: tuple[str, ...] = ()
    """The ids of the requests that wait behind this one."""

    @property
    def is_reply(self) -> bool:
        """A reply means nothing without its task, so neither a pause nor a stop makes a request of it."""
        return bool(self.answers or self.changes_approval) and not self.is_set_aside


class HintState(StrEnum):
    OFFERED = "offered"
    TAKEN = "taken"
    """The step under way has it, and can still set it aside."""
    SET_ASIDE = "set_aside"
    KEPT = "kept"
    """It has become a part of the task's request."""


class Hint(Record, frozen=True):
    id: str
    """The id of the hint's own request, which has its words. For a choice, the question's digest."""
    state: HintState
    after_attempt: int = 0
    """The last attempt that had been dispatched when the hint came."""
    joined: tuple[str, ...] = ()
    """The envelopes of the later messages of its burst."""
    question: str = ""
    """The step's question that it answers."""
    choice: str = ""
    """The label of the button that was pressed as the answer."""
    owed_to: int = 0
    """The attempt on a host that was under way when the hint was kept, until that host has fetched the hint."""

    @property
    def is_taken(self) -> bool:
        return self.state in (HintState.TAKEN, HintState.KEPT)

    @property
    def envelopes(self) -> tuple[str, ...]:
        return () if self.choice else (self.id, *self.joined)
