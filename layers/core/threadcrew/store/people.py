from collections.abc import Iterable, Iterator

from threadcrew.domain.people.codes import Code
from threadcrew.domain.people.person import Person
from threadcrew.domain.settings import Preferences
from threadcrew.store import keys
from threadcrew.store.reader import END_OF_TIME, Reader


class People(Reader):
    """People, their preferences, and one-time codes."""

    def get(self, identity: str) -> Person:
        return self._get(keys.person(identity), Person) or Person(identity)

    def many(self, identities: Iterable[str]) -> dict[str, Person]:
        people = {each: Person(each) for each in identities}
        return people | {each.identity: each for each in self._get_many(list(map(keys.person, people)), Person)}

    def all(self, until: float = END_OF_TIME) -> Iterator[tuple[float, Person]]:
        """All stored people, each with a rank that serves only as a cursor. The index may lag."""
        listed = self._listed(keys.PEOPLE, Person, lambda person: keys.rank(person.identity), 0, until)
        return ((keys.rank(person.identity), person) for person in listed)

    def preferences(self, platform: str, person: str) -> Preferences:
        return self._get(keys.preferences(platform, person), Preferences) or Preferences()

    def code(self, digest: str, now: float) -> Code | None:
        code = self._get(keys.code(digest), Code)
        return code if code and now < code.expires_at else None

    def codes(self, since: float, until: float) -> Iterator[Code]:
        """The codes made between two times, newest first, including expired ones. The index may lag."""
        return self._listed(keys.CODES, Code, lambda code: code.at, since, until)
