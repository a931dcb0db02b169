from threadcrew.domain.crews.crew import Crew, hides
from threadcrew.store import keys
from threadcrew.store.reader import Reader


class Crews(Reader):
    def configured(self, start: str = "") -> list[Crew]:
        """The configuration's crews whose names begin with `start`."""
        return list(self._query(keys.configured_crew(start), Crew))

    def saved(self, start: str = "") -> list[Crew]:
        """The crews that people have saved whose names begin with `start`, whoever may see them."""
        return list(self._query(keys.saved_crew(start), Crew, page=1000))

    def all(self, start: str = "") -> list[Crew]:
        return [*self.configured(start), *self.saved(start)]

    def hidden_by(self, bot: str) -> list[Crew]:
        """The crews whose requests a bot of this name would get."""
        return [crew for crew in self.all(bot) if hides(bot, crew.name)]
