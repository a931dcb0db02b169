"""Writes the web chat's accounts, sign-ins and sockets."""

from threadcrew.domain.people.accounts import Account, Contacts, Pass, SignIn, Sockets, SocketTicket
from threadcrew.store import keys
from threadcrew.store.table import Delete, Key, Listing, Put
from threadcrew.store.writes.base import CONNECTIONS_LAST_S, Writes, encode


class AccountWrites(Writes):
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
