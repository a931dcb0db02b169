from collections.abc import Iterator

from threadcrew.domain.bots.facts import Fact, LastFact
from threadcrew.domain.messages.notes import Note
from threadcrew.domain.people.installations import Eviction, Installation, Listener
from threadcrew.store import keys
from threadcrew.store.reader import END_OF_TIME, Reader


class Installations(Reader):
    """Installations, their apps' listeners and notes, and evictions."""

    def get(self, key: str) -> Installation | None:
        """The installation with this key, or that has moved to it, even if it has ended."""
        found = self._get(keys.installation(key), Installation)
        first = None if found else self._get(keys.predecessor(key), str)
        return self._get(keys.installation(first), Installation) if first else found

    def all(self, until: float = END_OF_TIME) -> Iterator[Installation]:
        """All installations, the most recently linked first. The index may lag."""
        return self._listed(keys.INSTALLATIONS, Installation, lambda installation: installation.linked_at, 0, until)

    def listener(self, app: str) -> Listener:
        return self._get(keys.listener(app), Listener) or Listener(app)

    def note(self, installation_key: str, name: str) -> Note | None:
        return self._get(keys.note(installation_key, name), Note)

    def eviction(self, eviction_id: str) -> Eviction | None:
        return self._get(keys.eviction(eviction_id), Eviction)


class Facts(Reader):
    """The facts that an installation's people have told all its bots."""

    def of(self, installation_key: str) -> list[Fact]:
        """An installation's facts, oldest first."""
        return sorted(self._query(keys.fact(installation_key), Fact), key=lambda fact: fact.number)

    def last(self, installation_key: str) -> LastFact:
        return self._get(keys.last_fact(installation_key), LastFact) or LastFact()
