"""Writes installations, people and their accounts."""

from threadcrew.domain.bots.catalog import Card, Roster
from threadcrew.domain.bots.facts import Fact, LastFact
from threadcrew.domain.people.accounts import Account, Contacts, Pass, SignIn, Sockets, SocketTicket
from threadcrew.domain.people.codes import Code
from threadcrew.domain.people.installations import Eviction, Installation, Listener
from threadcrew.domain.people.person import Person
from threadcrew.domain.task.origins import Scope
from threadcrew.store import keys
from threadcrew.store.table import Delete, Key, Listing, Put
from threadcrew.store.writes.base import CONNECTIONS_LAST_S, Writes, encode


class PeopleWrites(Writes):
    # Installations and people

    def put_installation(self, installation: Installation) -> Installation:
        listing = Listing(keys.INSTALLATIONS, installation.linked_at)
        return self._replace(keys.installation(installation.key), installation, installation.due_at, listing)

    def put_listener(self, listener: Listener) -> None:
        self._replace(keys.listener(listener.app), listener)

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

    def put_roster(self, scope: Scope, roster: Roster, changed: Card) -> None:
        self._replace(keys.roster(scope), roster)
        if changed.origin:
            self._put(keys.membership(changed.id, scope), scope)

    def add_fact(self, installation_key: str, fact: Fact) -> None:
        self._replace(keys.fact(installation_key, fact.number), fact)

    def put_last_fact(self, installation_key: str, last: LastFact) -> None:
        self._replace(keys.last_fact(installation_key), last)

    def delete_fact(self, installation_key: str, fact: Fact) -> None:
        self._writes.append(Delete(keys.fact(installation_key, fact.number), fact.version))

    # The web chat's accounts

    def put_account(self, account: Account) -> Account:
        return self._replace(keys.account(account.id), account)

    def put_people_revision(self, revision: str) -> None:
        self._put(keys.PEOPLE_REVISION, revision)

    def put_sign_in(self, sign_in: SignIn) -> None:
        self._writes += [Put(key, encode(sign_in), expires_at=sign_in.expires_at) for key in _keys_of(sign_in)]

    def delete_sign_in(self, sign_in: SignIn) -> None:
        self._writes += map(Delete, _keys_of(sign_in))

    def add_pass(self, pass_: Pass) -> None:
        listing = Listing(keys.PASSES, pass_.at)
        self._replace(keys.pass_(pass_.digest), pass_, listing=listing, expires_at=pass_.expires_at)

    def spend_pass(self, pass_: Pass) -> None:
        self._writes.append(Delete(keys.pass_(pass_.digest), pass_.version))

    def add_socket_ticket(self, ticket: SocketTicket) -> None:
        self._replace(keys.socket_ticket(ticket.digest), ticket, expires_at=ticket.expires_at)

    def spend_socket_ticket(self, ticket: SocketTicket, connection: str, account: str) -> None:
        until = self._now + CONNECTIONS_LAST_S
        self._writes.append(Delete(keys.socket_ticket(ticket.digest), ticket.version))
        self._writes.append(Put(keys.browser_at(connection), encode(account), expires_at=until))

    def put_sockets(self, sockets: Sockets) -> None:
        self._replace(keys.sockets(sockets.account), sockets)

    def put_contacts(self, contacts: Contacts) -> None:
        self._replace(keys.contacts(contacts.account), contacts)


def _keys_of(sign_in: SignIn) -> list[Key]:
    return [keys.sign_in(sign_in.digest), keys.sign_in_of(sign_in.account, sign_in.digest)]
