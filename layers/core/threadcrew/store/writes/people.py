"""Writes installations, people and the codes that link them."""

from threadcrew.domain.messages.notes import Note
from threadcrew.domain.people.codes import Code
from threadcrew.domain.people.installations import Eviction, Installation, Listener
from threadcrew.domain.people.person import Person
from threadcrew.store import keys
from threadcrew.store.table import Delete, Listing
from threadcrew.store.writes.base import Writes


class PeopleWrites(Writes):
    def put_installation(self, installation: Installation) -> Installation:
        listing = Listing(keys.INSTALLATIONS, installation.linked_at)
        return self._replace(keys.installation(installation.key), installation, installation.due_at, listing)

    def put_listener(self, listener: Listener) -> None:
        self._replace(keys.listener(listener.app), listener)

    def put_note(self, platform: str, note: Note) -> None:
        write = self._put_message if note.is_of_message else self._put
        write(keys.note(f"{platform}:{note.installation}", note.name), note)

    def put_predecessor(self, installation_key: str, predecessor_key: str) -> None:
        self._put(keys.predecessor(installation_key), predecessor_key)

    def put_eviction(self, eviction: Eviction) -> None:
        self._replace(keys.eviction(eviction.id), eviction, eviction.due_at)

    def delete_eviction(self, eviction: Eviction) -> None:
        self._writes.append(Delete(keys.eviction(eviction.id)))

    def put_person(self, person: Person) -> None:
        self._replace(keys.person(person.identity), person, listing=Listing(keys.PEOPLE, keys.rank(person.identity)))

    def add_code(self, code: Code) -> None:
        self._replace(keys.code(code.digest), code, listing=Listing(keys.CODES, code.at), expires_at=code.expires_at)

    def spend_code(self, code: Code) -> None:
        """Uses up a code. If two batches spend the same code, only one commits."""
        self._writes.append(Delete(keys.code(code.digest), code.version))
