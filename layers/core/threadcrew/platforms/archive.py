"""How a platform's earlier messages are read. An archive checks no rights: its caller applies guarantee 5."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from threadcrew.domain.messages.message import Address, Message
from threadcrew.domain.messages.readings import LONGEST_WAIT_S, Span
from threadcrew.domain.people.installations import Installation
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms.contract import RateLimited
from threadcrew.platforms.notes import Notes
from threadcrew.store import Store

T = TypeVar("T")

_STORED_PAGE = 500


class OutOfCalls(Exception):
    """A reading has used up its calls or its time."""


class CallBudget:
    """Bounds the calls of one reading. It waits out a short rate limit, and makes no call after a long one."""

    def __init__(self, calls: int, within_s: float, clock: Callable[[], float], sleep: Callable[[float], None]) -> None:
        self._calls, self._deadline, self.clock, self._sleep = calls, clock() + within_s, clock, sleep
        self.retry_at = 0.0

    def pause(self, seconds: float) -> None:
        self.retry_at = max(self.retry_at, self.clock() + seconds) if seconds else self.retry_at

    def spend(self, call: Callable[[], T]) -> T:
        while True:
            if (wait_s := self.retry_at - self.clock()) > 0:
                if wait_s > LONGEST_WAIT_S or self.retry_at > self._deadline:
                    raise RateLimited(wait_s)
                self._sleep(wait_s)
            if self._calls <= 0 or self.clock() > self._deadline:
                raise OutOfCalls
            self._calls -= 1
            try:
                return call()
            except RateLimited as limited:
                self.pause(limited.retry_after_s)


class Access(NamedTuple):
    """What an archive may use."""

    installation: Installation
    app: App
    credentials: Credentials
    store: Store
    budget: CallBudget
    url: str
    """The deployment's own address."""

    @property
    def notes(self) -> Notes:
        return Notes(self.store, self.installation.platform, self.budget.clock)


class Thread(NamedTuple):
    address: Address
    active_at: float
    title: str = ""


class Page(NamedTuple):
    """What one call gave of a room. It may hold messages from outside the span."""

    messages: Sequence[Message]
    reaches: float
    """The time of the oldest message so far, or 0 if the room has no older one."""
    threads: Sequence[Thread] = ()
    """Threads whose replies need calls of their own. None has fewer readers than the room."""
    has_more_threads: bool = False
    """Threads that no page has listed yet may have replies in the span."""
    withholds_older: bool = False
    """Older messages of the span are left out, since they may be hidden from a member who joined after them."""


class Target(NamedTuple):
    """Where a link leads. Without a message's id, it is the whole conversation."""

    address: Address
    message_id: str = ""


class Archive(ABC):
    """Gives messages as they are now, without deleted ones. Raises the same errors as `Lookups`, and `OutOfCalls`."""

    is_complete = True
    """False if it has only the messages that reached us."""

    def __init__(self, access: Access) -> None:
        self._access = access

    @property
    def us(self) -> str:
        """The author's id on our own posts. Default: none, for an archive that leaves out our notices itself."""
        return ""

    def rooms(self, own: Address) -> dict[Address, str]:
        """The names of this room and of the public ones that we can read. Default: there is no other."""
        return {}

    @abstractmethod
    def pages(self, room: Address, span: Span) -> Iterator[Page]:
        """A room's messages, from the end of the span backwards."""

    def replies(self, thread: Address, span: Span) -> Iterator[Sequence[Message]]:
        """A thread's messages, in pages. Needed if `pages` lists threads."""
        return iter(())

    def locate(self, link: str) -> Target | None:
        """Where one of `Platform.message_links` leads in this installation. It reads no message. Default: nowhere."""
        return None

    def linked(self, target: Target) -> Iterator[Sequence[Message]]:
        """The linked message and its thread, in pages. Needed with `locate`."""
        return iter(())

    def message(self, place: Address, message_id: str) -> Message | None:
        """One message, with its conversation's address, of which `place` may lack the thread.

        Needed with `Platform.emoji`.
        """
        return None

    def link(self, message: Message) -> str:
        """Default: none."""
        return ""


def in_pages(records: Iterator[T]) -> Iterator[list[T]]:
    """Splits records of our own into pages, by which their reading is bounded like a platform's."""
    while page := list(islice(records, _STORED_PAGE)):
        yield page
