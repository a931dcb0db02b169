"""The rolling summary of what no longer fits into a conversation's prompts."""

from msgspec import field

from threadcrew.domain.messages.message import Address
from threadcrew.domain.record import Record

_TAKES_AT_MOST_S = 900
_MOST_TRIES = 3


class Commission(Record, frozen=True):
    """The model and the payer for a summary: those of the step that last found the history too long."""

    model: str
    bot: str
    person: str
    capacity: int = field(name="room")
    """The characters that the history may take in that step's prompt."""


class Summary(Record, frozen=True):
    address: Address
    text: str = ""
    through: str = ""
    """The stamp of the last line that it covers."""
    since: float = 0
    """When the first line that it covers was stored. Retention deletes the two together."""
    commission: Commission | None = None
    due_at: float | None = None
    """Set while it has to be brought up to date."""
    tries: int = 0
    lacks_older: bool = False
    """Whether the conversation has messages older than those that the summary covers."""
    was_dropped: bool = False
    """An edit has cost it its text since a step last asked for it."""
    version: int = 0

    def requested(self, commission: Commission, now: float) -> "Summary":
        return self.replace(commission=commission, due_at=now + _TAKES_AT_MOST_S, tries=0, was_dropped=False)

    def begun(self, now: float) -> "Summary":
        """Takes the lease for one try. After the last try, the summary waits for the next step that needs it."""
        tries = self.tries + 1
        return self.replace(tries=tries, due_at=now + _TAKES_AT_MOST_S if tries < _MOST_TRIES else None)

    def without(self, stamp: str, now: float) -> "Summary":
        """Drops the text if it covers the changed line with this stamp, since a summary cannot be patched.

        It is written anew at once only the first time. After another change it waits for a step that needs it.
        """
        if stamp > self.through:
            return self
        dropped = self.replace(text="", through="", since=0, lacks_older=False, was_dropped=True)
        return dropped.replace(due_at=None if self.was_dropped else now, tries=0)
