"""What an adapter has to remember, because its platform says it once and needs it later."""

from threadcrew.domain.record import Record


class Note(Record, frozen=True):
    """One named value of an installation, such as a service's address or a direct chat's id.

    A note holds only ids, times and addresses. It has no secret, and no words or names that erasure would have to find.
    """

    installation: str
    name: str
    value: str
    is_of_message: bool = False
    """The note is about one message, and expires under `retention.messages_days`. Any other note is kept."""
    only_grows: bool = False
    """A value that sorts before the stored one is dropped, so that a late event cannot turn a time back."""

    def replaces(self, stored: str) -> bool:
        return self.value > stored if self.only_grows else self.value != stored
