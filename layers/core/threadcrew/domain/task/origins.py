"""Where a request or a bot comes from."""

from threadcrew.domain.messages.message import Author
from threadcrew.domain.record import Record


class Scope(Record, frozen=True):
    """The installation and the room that decide which bots can be used."""

    installation: str
    """The installation's key."""
    room: str
    """The room as the configuration names it. Task rooms and further web conversations use their parent's."""
    only: tuple[str, ...] | None = None

    @property
    def platform(self) -> str:
        return self.installation.partition(":")[0]


class Origin(Record, frozen=True):
    """Who made a bot that is not in the configuration, and where."""

    serial: str
    """The id of the task that made it, or else a random one."""
    author: Author
    scope: Scope | None = None
    """Where it was asked for. None if an owner has imported it, or made it in the console."""
