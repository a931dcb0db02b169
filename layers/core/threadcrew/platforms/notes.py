"""The notes that a platform's adapters share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from threadcrew.domain.messages.notes import Note
from threadcrew.store import Store, retrying


@dataclass(frozen=True)
class Notes:
    """Reads and writes one platform's notes. Nothing is cached, and the last write wins."""

    store: Store
    platform: str
    clock: Callable[[], float]

    def get(self, installation: str, name: str) -> str:
        """A note's value, or "" if there is none."""
        note = self.store.installations.note(f"{self.platform}:{installation}", name)
        return note.value if note else ""

    def keep(self, notes: Iterable[Note]) -> None:
        """Stores the notes whose values have changed."""
        if changed := [note for note in notes if note.replaces(self.get(note.installation, note.name))]:
            batch = self.store.batch(self.clock())
            for note in {(each.installation, each.name): each for each in changed}.values():
                batch.put_note(self.platform, note)
            retrying(batch.commit)
