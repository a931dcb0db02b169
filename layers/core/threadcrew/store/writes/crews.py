"""Writes saved crews."""

from threadcrew.domain.crews.crew import Crew
from threadcrew.store import keys
from threadcrew.store.table import Delete
from threadcrew.store.writes.base import Writes


class CrewWrites(Writes):
    def put_crew(self, crew: Crew) -> None:
        self._replace(keys.of_crew(crew), crew)

    def delete_crew(self, crew: Crew) -> None:
        self._writes.append(Delete(keys.of_crew(crew), crew.version))
