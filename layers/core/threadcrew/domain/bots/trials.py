"""What trying a model has shown."""

from threadcrew.domain.phrases import Phrase
from threadcrew.domain.record import Record


class Trial(Record, frozen=True):
    """Each of the first three says why the model failed at that, and is None if it did not."""

    words: Phrase | None = None
    tool: Phrase | None = None
    form: Phrase | None = None
    opens_think: bool | None = None
