"""Where a request or a bot comes from."""

from threadcrew.domain.messages.message import Author
from threadcrew.domain.record import Record


class Scope(Record, frozen=True):
    """Decides a room's catalog."""

    installation: str
    """Its key."""
    room: str
    """As the configuration knows it. A task room has its task's, and a further conversation with a bot the first's."""
    only: tuple[str, ...] | None = None

    @property
    def platform(self) -> str:
        return self.installation.partition(":")[0]


class Origin(Record, frozen=True):
    """Of a bot that the configuration does not name."""

    serial: str
    """The id of the task that made it, or else a random one."""
    author: Author
    scope: Scope | None = None
    """Where it was asked for. None if an owner has imported it, or made it in the console."""
