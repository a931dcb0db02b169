from typing import Self

import msgspec


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    """An immutable value that can be stored.

    A field at its default is left out of the stored form, so changing a default changes the format.
    """

    def replace(self, **changes: object) -> Self:
        """Returns a copy with these fields changed. `tests/mypy_plugin.py` checks their names and types."""
        return msgspec.structs.replace(self, **changes)
