from collections.abc import Iterable, Iterator

from threadcrew.domain.people.accounts import Account, Contacts, Pass, SignIn, Sockets, SocketTicket
from threadcrew.store import keys
from threadcrew.store.reader import Reader


class Accounts(Reader):
    def get(self, account: str) -> Account | None:
        return self._get(keys.account(account), Account)

    def named(self, ids: Iterable[str]) -> dict[str, Account]:
        return {each.id: each for each in self._get_many(list(map(keys.account, set(ids))), Account)}

    def after(self, account: str) -> Iterator[Account]:
        """The accounts whose ids sort after this one, in that order."""
        return self._query(keys.account(), Account, after=account, page=200)

    def revision(self) -> str:
        """An opaque value that changes whenever the list of people does."""
        return self._get(keys.PEOPLE_REVISION, str) or ""

    def sign_in(self, digest: str) -> SignIn | None:
        return self._get(keys.sign_in(digest), SignIn)

    def sign_ins(self, account: str) -> list[SignIn]:
        """All of an account's sign-ins, including expired and void ones."""
        return list(self._query(keys.sign_in_of(account), SignIn))

    def pass_(self, digest: str, now: float) -> Pass | None:
        found = self._get(keys.pass_(digest), Pass)
        return found if found and now < found.expires_at else None

    def passes(self, since: float, until: float) -> Iterator[Pass]:
        """The sign-in links made between two times, newest first, including void ones. The index may lag."""
        return self._listed(keys.PASSES, Pass, lambda pass_: pass_.at, since, until)

    def socket_ticket(self, digest: str, now: float) -> SocketTicket | None:
        found = self._get(keys.socket_ticket(digest), SocketTicket)
        return found if found and now < found.expires_at else None

    def sockets(self, account: str) -> Sockets:
        return self._get(keys.sockets(account), Sockets) or Sockets(account)

    def connections(self, accounts: Iterable[str], now: float) -> tuple[str, ...]:
        everyones = self._get_many(list(map(keys.sockets, set(accounts))), Sockets)
        return tuple(socket.connection for sockets in everyones for socket in sockets.at(now))

    def browser_at(self, connection: str) -> str | None:
        return self._get(keys.browser_at(connection), str)

    def contacts(self, account: str) -> Contacts:
        return self._get(keys.contacts(account), Contacts) or Contacts(account)
