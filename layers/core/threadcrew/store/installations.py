from collections.abc import Iterator

from threadcrew.domain.people.installations import Eviction, Installation, Listener
from threadcrew.store import keys
from threadcrew.store.reader import END_OF_TIME, Reader


class Installations(Reader):
    """Installations, their apps' listeners, and evictions."""

    def get(self, key: str) -> Installation | None:
        """By its first id or a later one, whether it has ended or not."""
        found = self._get(keys.installation(key), Installation)
        first = None if found else self._get(keys.predecessor(key), str)
        return self._get(keys.installation(first), Installation) if first else found

    def all(self, until: float = END_OF_TIME) -> Iterator[Installation]:
        """The last to be linked first, from a list that may lag."""
        return self._listed(keys.INSTALLATIONS, Installation, lambda installation: installation.linked_at, 0, until)

    def listener(self, app: str) -> Listener:
        return self._get(keys.listener(app), Listener) or Listener(app)

    def eviction(self, eviction_id: str) -> Eviction | None:
        return self._get(keys.eviction(eviction_id), Eviction)
