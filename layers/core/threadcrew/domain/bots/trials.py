from threadcrew.domain.phrases import Phrase
from threadcrew.domain.record import Record


class Trial(Record, frozen=True):
    """The result of testing a model. `words`, `tool` and `form` each say why that test failed, or are None."""

    words: Phrase | None = None
    tool: Phrase | None = None
    form: Phrase | None = None
    opens_think: bool | None = None
