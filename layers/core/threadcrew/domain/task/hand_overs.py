"""What a task keeps when its request passes from one bot to another."""

from threadcrew.domain.record import Record

MOST_DONE_CHARS = 8_000
"""How much of its tools' outputs one bot passes on."""


class HandOvers(Record, frozen=True):
    by: tuple[str, ...] = ()
    """The specialists that have passed the request on, in order."""
    done: str = ""
    """The outputs of the tools that earlier bots called for the request."""

    def allows(self, bot: str, most_hops: int) -> bool:
        """Whether a specialist may pass the request on. Each may do so once, so bots cannot loop."""
        return bot not in self.by and len(self.by) < most_hops

    def after(self, specialist: str | None, done: str) -> "HandOvers":
        by = (*self.by, specialist) if specialist else self.by
        return HandOvers(by, "\n\n".join(filter(None, (self.done, done))))
