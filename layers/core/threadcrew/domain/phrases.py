from threadcrew.domain.record import Record


class Phrase(Record, frozen=True):
    """A translatable message: a key and its values. `delivery/texts/` has the words for each key."""

    key: str
    values: "dict[str, str | int | Phrase | tuple[Phrase, ...]]" = {}
    sealed: dict[str, str] = {}
    """Encrypted values that only their reader may see. They are decrypted when the message is posted."""


def phrase(key: str, **values: str | int | Phrase | tuple[Phrase, ...]) -> Phrase:
    return Phrase(key, values)


class Refusal(Exception):
    """Refuses what a chat message asks. `why` is posted to its author."""

    def __init__(self, key: str, **values: str | int | Phrase) -> None:
        self.why = phrase(f"refusal.{key}", **values)


def with_rest_counted(lines: list[Phrase], total: int) -> tuple[Phrase, ...]:
    """Ends a list that shows only some of `total` items with a line that counts the others."""
    return (*lines, phrase("command.more", count=total - len(lines))) if total > len(lines) else tuple(lines)
