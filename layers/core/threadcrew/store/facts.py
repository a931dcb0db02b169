from threadcrew.domain.bots.facts import Fact, LastFact
from threadcrew.store import keys
from threadcrew.store.reader import Reader


class Facts(Reader):
    """The facts that an installation's people have told all its bots."""

    def of(self, installation_key: str) -> list[Fact]:
        """An installation's facts, oldest first."""
        return sorted(self._query(keys.fact(installation_key), Fact), key=lambda fact: fact.number)

    def last(self, installation_key: str) -> LastFact:
        return self._get(keys.last_fact(installation_key), LastFact) or LastFact()
