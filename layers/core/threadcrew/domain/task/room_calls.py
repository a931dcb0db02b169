"""A step's calls to read beyond its conversation. The platform worker takes the audience from the task."""

from threadcrew.domain.messages.message import Address
from threadcrew.domain.record import Record


class CheckSources(Record, frozen=True, tag="check_sources"):
    """Asks which of these conversations' words may reach the task's answer."""

    task: str
    attempt: int
    sources: tuple[Address, ...]


class CheckPublic(Record, frozen=True, tag="check_public"):
    """Asks whether every full member of the installation can read the task's conversation."""

    task: str
    attempt: int


RoomCall = CheckSources | CheckPublic
