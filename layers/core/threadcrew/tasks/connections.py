"""Begins, completes and ends connections to MCP servers. It needs no key: only the connection worker opens tokens."""

import hmac
import re
import secrets
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit
from threadcrew.domain.bots.servers import FOR_EVERYONE
from threadcrew.domain.connections import personal
from threadcrew.domain.connections.connection import TEAM, Connection, fits, is_void_for, own_identity
from threadcrew.domain.connections.pending import LINK_LASTS_S, START_PATH, PendingConnection
from threadcrew.domain.people.codes import digest
from threadcrew.domain.phrases import Refusal, phrase
from threadcrew.domain.settings import Settings
from threadcrew.domain.task.task import Task
from threadcrew.store import Batch, Store
from threadcrew.tasks import waits
from threadcrew.tasks.commits import commit
from threadcrew.tasks.transaction import Transaction

_CODE_ALPHABET = "23456789ABCDEFGHJKMNPQRSTVWXYZ"
_MOST_OWN_LINKS = 10
_MOST_VOIDED = 50
"""The most links that are voided at once, since a transaction writes at most 100 items."""


class Link(NamedTuple):
    url: str
    pending: PendingConnection


def begin(transaction: Transaction, server: str, holder: str, name: str, task: str = "") -> Link:
    """Makes a sign-in link for a server of the configuration. `name` is that of whoever the link is for."""
    unused = (each for each in transaction.store.connections.all_pending(transaction.now) if each.holder == holder)
    if holder != TEAM and len(list(unused)) >= _MOST_OWN_LINKS:
        raise Refusal("too_many_links", limit=_MOST_OWN_LINKS, minutes=LINK_LASTS_S // 60)
    secret, settings = secrets.token_hex(24), transaction.settings
    pending = PendingConnection(digest(secret), server, holder, settings.mcp[server].url, name, transaction.now, task)
    transaction.also(lambda batch: batch.put_pending_connection(pending))
    return Link(f"{settings.url}{START_PATH}/{secret}", pending)


def void_links(transaction: Transaction, holder: str, server: str) -> None:
    pending = transaction.store.connections.all_pending(transaction.now)
    for each in [each for each in pending if (each.holder, each.server) == (holder, server)][-_MOST_VOIDED:]:
        transaction.also(partial(Batch.delete_pending_connection, pending=each))


def is_valid(store: Store, settings: Settings, pending: PendingConnection) -> bool:
    """Whether a sign-in's server is still configured as it was, and its person still has access."""
    is_void = pending.holder != TEAM and is_void_for(store.people.get(pending.holder), pending.at)
    return fits(pending.holder, pending.url, settings.mcp.get(pending.server)) and not is_void


def hold(transaction: Transaction, pending: PendingConnection, connection: Connection) -> str:
    """Stores a connection as unconfirmed, and returns its confirmation code. If none is given, it is revoked."""
    code = "".join(secrets.choice(_CODE_ALPHABET) for _ in range(8))
    held = pending.replace(unconfirmed=connection, code_digest=digest(code), sealed_request="", problem=None)
    transaction.also(lambda batch: batch.put_pending_connection(held))
    put(transaction, connection.discarded(held.expires_at))
    return f"{code[:4]}-{code[4:]}"


def confirm(transaction: Transaction, identity: str, code: str) -> Connection | None:
    """Completes the sign-in that showed this code, if its link was made for this person."""
    store, given = transaction.store, digest(re.sub(r"[\s-]", "", code))
    identities = store.people.get(identity).identities
    for pending in store.connections.all_pending(transaction.now):
        is_meant = pending.holder in identities and hmac.compare_digest(pending.code_digest, given)
        if is_meant and pending.unconfirmed and is_valid(store, transaction.settings, pending):
            if unwanted := store.connections.by_id(pending.unconfirmed.discarded(pending.expires_at).id):
                transaction.also(partial(Batch.delete_mcp_connection, connection=unwanted))
            return complete(transaction, pending, pending.unconfirmed)
    return None


def complete(transaction: Transaction, pending: PendingConnection, connection: Connection) -> Connection:
    """Spends the link, and stores the connection in place of the holder's earlier one, which is then revoked."""
    earlier = transaction.store.connections.by_id(connection.id)
    stored = connection.replace(link=pending.digest, version=earlier.version if earlier else 0)
    transaction.also(lambda batch: batch.delete_pending_connection(pending))
    stored = stored.replace(readers=earlier.readers if earlier and not earlier.ended_at else ())
    put(transaction, stored)
    if earlier and earlier.link != pending.digest:  # else this sign-in has just been completed, and the commit fails
        put(transaction, earlier.discarded(transaction.now))
    _forget_tools(transaction, stored)
    transaction.note(stored.holder, Audit("mcp_connected", reason=stored.server))
    if stored.holder != TEAM:
        events = (event_of(each, stored.server) for each in transaction.store.people.get(stored.holder).identities)
        waits.announce(transaction, events, phrase("own.connected", server=stored.server, person=pending.name))
    return stored


def put(transaction: Transaction, connection: Connection) -> None:
    transaction.also(lambda batch: batch.put_mcp_connection(connection))


def event_of(holder: str, server: str) -> str:
    """The name of the event that a person has signed in to a server."""
    return f"connected:{server}:{holder}"


def holder_for(task: Task) -> str | None:
    """The identity whose own connection may serve the task's step: its author's, or nobody's."""
    return own_identity(task.address, task.author) if personal.serves_its_author(task) else None


def serving(store: Store, settings: Settings, holder: str, server: str) -> Connection | None:
    """The connection that serves the team, or a person under any of their linked identities."""

    def of(each: str) -> Connection | None:
        found = store.connections.get(each, server)
        return found if found and found.serves(settings.mcp.get(server)) else None

    if holder == TEAM:
        return of(TEAM)
    people = store.people.many(store.people.get(holder).identities).values()
    found = (of(person.identity) for person in people)
    return next((one for one in found if one and not any(is_void_for(each, one.connected_at) for each in people)), None)


def end(transaction: Transaction, connection: Connection, actor: str | None = None) -> None:
    """Ends a connection at once. Within a minute the sweeper has its tokens revoked and deleted."""
    if not connection.ended_at:
        put(transaction, connection.replace(ended_at=transaction.now))
        _forget_tools(transaction, connection)
        transaction.note(connection.holder, Audit("mcp_disconnected", actor, reason=connection.server))


def end_all(transaction: Transaction, holders: Iterable[str], actor: str | None = None) -> None:
    for connection in (each for holder in holders for each in transaction.store.connections.of(holder)):
        end(transaction, connection, actor)


def _forget_tools(transaction: Transaction, connection: Connection) -> None:
    """Drops the cached list of tools, since another account may be offered others."""
    holder = FOR_EVERYONE if connection.holder == TEAM else connection.holder
    transaction.also(lambda batch: batch.forget_tool_list(connection.server, holder))


def end_unconfigured(deployment: Deployment) -> None:
    """Ends the connections whose server has left the configuration, has moved, or takes another kind of holder."""

    def end_if_unfit(id_: str, transaction: Transaction) -> None:
        stored = transaction.store.connections.by_id(id_)
        if stored and not stored.fits(transaction.settings.mcp.get(stored.server)):
            end(transaction, stored)

    for connection in deployment.store.connections.all():
        commit(deployment, partial(end_if_unfit, connection.id))
