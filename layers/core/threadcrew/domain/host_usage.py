"""What a host has reported that an attempt has used."""

from threadcrew.domain.record import Record


class HostUsage(Record, frozen=True):
    """It outlasts its attempt, since an agent may tell its cost only once it has been stopped."""

    host: str
    attempt: int
    bot: str
    tokens: int = 0
    dollars: float | None = None
