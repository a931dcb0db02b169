"""Browsers' WebSocket connections. A socket is told only which of its rooms have changed."""

import secrets

from threadcrew.accounts import sign_ins
from threadcrew.deployment import Deployment
from threadcrew.domain.people.accounts import SignIn, Socket, SocketTicket
from threadcrew.domain.people.codes import digest
from threadcrew.tasks.commits import commit
from threadcrew.tasks.transaction import Transaction

_TICKET_LASTS_S = 60


def new_ticket(deployment: Deployment, sign_in: SignIn) -> str:
    ticket, now = secrets.token_hex(24), deployment.clock()
    batch = deployment.store.batch(now)
    batch.add_socket_ticket(SocketTicket(digest(ticket), sign_in.account, sign_in.digest, now + _TICKET_LASTS_S))
    batch.commit()
    return ticket


def connect(deployment: Deployment, shown: str, connection: str) -> bool:
    def work(transaction: Transaction) -> bool:
        store, now = transaction.store, transaction.now
        ticket = store.accounts.socket_ticket(digest(shown), now)
        if ticket is None:
            return False
        # Read the sockets first: a concurrent revocation then shows in the sign-in, or conflicts with this write.
        sockets = store.accounts.sockets(ticket.account).with_(Socket(connection, ticket.sign_in, now))
        if sign_ins.caller(store, ticket.sign_in, now) is None:
            return False
        transaction.also(lambda batch: batch.spend_socket_ticket(ticket, connection, sockets.account))
        transaction.also(lambda batch: batch.put_sockets(sockets))
        return True

    return commit(deployment, work)[0]


def disconnect(deployment: Deployment, connection: str) -> bool:
    """Forgets a closed socket, and returns whether it was a browser's."""
    if (account := deployment.store.accounts.browser_at(connection)) is None:
        return False

    def work(transaction: Transaction) -> None:
        sockets = transaction.store.accounts.sockets(account)
        if (rest := tuple(socket for socket in sockets.open if socket.connection != connection)) != sockets.open:
            transaction.also(lambda batch: batch.put_sockets(sockets.replace(open=rest)))

    commit(deployment, work)
    return True
