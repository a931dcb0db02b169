"""Listing and withdrawing the sign-in links, invitations and codes that nobody has used yet."""

import heapq
from collections.abc import Iterator
from functools import partial

from threadcrew.accounts import sign_in_links
from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit
from threadcrew.domain.denials import Denial
from threadcrew.domain.people.accounts import INVITATION_LASTS_S, OWNER, PASS_LASTS_S, Account, Pass, account_of
from threadcrew.domain.people.codes import Code
from threadcrew.store import Batch, Store
from threadcrew.tasks.commits import commit
from threadcrew.tasks.transaction import Transaction

Unused = Pass | Code


def listed(deployment: Deployment, by: Account, until: float) -> Iterator[tuple[float, Unused | None]]:
    """Yields the links and codes that `by` may withdraw, newest first, and None for each other one that was read."""
    store, now = deployment.store, deployment.clock()
    since = min(now - (INVITATION_LASTS_S if by.owner else PASS_LASTS_S), until)
    kinds: list[Iterator[Unused]] = [store.accounts.passes(since, until), store.people.codes(since, until)]
    for link in heapq.merge(*kinds, key=lambda each: each.at, reverse=True):
        is_shown = now < link.expires_at and _is_managed_by(store, link, by) and _still_works(store, link, now)
        yield link.at, link if is_shown else None


def withdraw(deployment: Deployment, by: Account, digest: str) -> None:
    def work(transaction: Transaction) -> None:
        store, now = transaction.store, transaction.now
        link = store.accounts.pass_(digest, now) or store.people.code(digest, now)
        if link is None or not _is_managed_by(store, link, by):
            raise Denial("missing", "no_such_link", "That link has been used or withdrawn, or has expired.")
        withdrawn = Audit("link_withdrawn", by.id, reason=link.purpose)
        if isinstance(link, Pass):
            transaction.also(partial(Batch.spend_pass, pass_=link))
            transaction.note(link.subject, withdrawn)
        else:
            transaction.also(partial(Batch.spend_code, code=link))
            transaction.note(link.holder or OWNER.identity, withdrawn)

    commit(deployment, work)


def account_for(store: Store, link: Unused) -> str | None:
    """The account that a link signs in, or to which a code links an identity."""
    if isinstance(link, Pass):
        return link.account or None
    return account_of(store.people.get(link.holder)) if link.holder else None


def _is_managed_by(store: Store, link: Unused, account: Account) -> bool:
    return account.owner or account_for(store, link) == account.id


def _still_works(store: Store, link: Unused, now: float) -> bool:
    if isinstance(link, Pass):
        return sign_in_links.holds(store, link, now)
    if link.holder:
        return not link.is_void_for(store.people.many(store.people.get(link.holder).identities).values())
    peer = store.peers.get(link.peer) if link.peer else None
    return not (peer and link.at < peer.removed_at)
