"""Revokes access with effect from the commit. The installation worker then stops what was under way."""

import secrets
from collections.abc import Sequence
from functools import partial
from math import inf
from typing import Any

from threadcrew.domain.audit import Audit
from threadcrew.domain.people.accounts import OWNER, Account, Socket, Sockets, account_of
from threadcrew.domain.people.installations import Ending, Eviction, Installation
from threadcrew.domain.people.person import Person, Verification, identity, parted
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task import guest_rights
from threadcrew.domain.task.effects import Evict, HangUp
from threadcrew.domain.task.task import Task
from threadcrew.store import Batch
from threadcrew.tasks.transaction import Transaction


def end(
    transaction: Transaction, installation: Installation, by: Ending, actor: str | None = None, *, at: float = inf
) -> None:
    """Ends an installation. `at` is when that happened, if the event came late."""
    transaction.also(lambda batch: batch.put_installation(installation.ended(by, min(at, transaction.now))))
    transaction.note(installation.key, Audit("uninstalled", actor, reason=by))
    _evict(transaction, installation=installation.key)


def remove(transaction: Transaction, person: Person, reason: str, actor: str | None = None) -> None:
    """Removes a person with all their identities. The first owner's account is only signed out, to keep a way in."""
    identities = tuple(each for each in person.identities if each != OWNER.identity)
    for each in (person, *map(transaction.store.people.get, person.linked)):
        ended = each.without_access(transaction.now).replace(linked=tuple(i for i in each.linked if i in identities))
        kept = each.replace(linked=(), signed_out_at=transaction.now)
        transaction.also(partial(Batch.put_person, person=ended if each.identity in identities else kept))
    if account := account_of(person):
        sockets = transaction.store.accounts.sockets(account)
        hang_up(transaction, sockets, sockets.open)
    transaction.note(person.identity, Audit("person_removed", actor, reason=reason))
    _end_connections(transaction, person.identities, actor)
    _evict(transaction, identities=identities)


def sign_out(transaction: Transaction, account: Account, *, is_admitted: bool = True) -> None:
    """Voids an account's sign-ins, tokens, links, codes and connections, and unlinks every identity but its origin.

    If its origin is no longer admitted, its tasks end too. It can come back once its origin is admitted again.
    """
    store = transaction.store
    known_as = list(map(store.people.get, store.people.get(account.identity).identities))
    for person in parted(known_as, account.inseparable):
        verification = person.verification if is_admitted else Verification()
        signed_out = person.replace(signed_out_at=transaction.now, verification=verification)
        transaction.also(partial(Batch.put_person, person=signed_out))
    _end_connections(transaction, [person.identity for person in known_as])
    if not is_admitted:
        transaction.note(account.identity, Audit("signed_out", reason="not admitted"))
        _evict(transaction, identities=(account.identity,))


def part_from(transaction: Transaction, peers: Sequence[str]) -> None:
    """Drops peers in one write. Their calls are then stopped, ours to them pause, and their hosts are unbound."""
    if peers:
        _evict(transaction, peers=tuple(peers))


def review_guests(transaction: Transaction, room: str) -> None:
    """Has the tasks of a room's guests stopped, as far as they need bots that are no longer lent."""
    _evict(transaction, shared_room=room)


def hang_up(transaction: Transaction, sockets: Sockets, closing: Sequence[Socket]) -> None:
    """Closes sockets. From the commit on they are sent nothing, even if the signal is lost.

    The record is written even if none closes, so that this conflicts with a socket that opens just now.
    """
    rest = sockets.replace(open=tuple(socket for socket in sockets.open if socket not in closing))
    transaction.also(lambda batch: batch.put_sockets(rest))
    for socket in closing:
        transaction.signal(HangUp(socket.connection))


def lapse(transaction: Transaction, task: Task) -> Phrase | None:
    """Returns why the task has lost its access, even if the installation worker has not yet stopped it."""
    if caller := task.caller:
        return None if transaction.store.peers.present(caller.peer) else phrase("reason.peer_removed", peer=caller.peer)
    if transaction.installation(task.address) is None:
        return phrase("reason.uninstalled")
    if task.author.home and not _is_still_lent(transaction, task):
        return phrase("reason.loan_ended")
    is_removed = transaction.store.people.get(identity(task.address.platform, task.author.id)).removed
    return phrase("reason.removed") if is_removed else None


def _is_still_lent(transaction: Transaction, task: Task) -> bool:
    store, needed = transaction.store, guest_rights.bots_needed(task)
    catalog, cards = store.bots.catalog_of(task), store.bots.cards_named(needed)
    is_guest = catalog.lender and store.peers.present(task.author.home)
    return bool(is_guest) and not any(catalog.objection(bot, cards.get(bot)) for bot in needed)


def _end_connections(transaction: Transaction, identities: Sequence[str], actor: str | None = None) -> None:
    from threadcrew.tasks import connections  # a request's cold start does without it

    connections.end_all(transaction, identities, actor)


def _evict(transaction: Transaction, **whom: Any) -> None:
    eviction = Eviction(secrets.token_hex(8), transaction.now).replace(**whom)
    transaction.also(lambda batch: batch.put_eviction(eviction))
    transaction.signal(Evict(eviction.id))
