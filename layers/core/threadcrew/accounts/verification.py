"""Checks an account against its origin whenever it is used, and ends its access once that is no longer admitted."""

from functools import partial
from typing import TYPE_CHECKING

import msgspec

from threadcrew.accounts import broadcast
from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit
from threadcrew.domain.people import origin_rules
from threadcrew.domain.people.accounts import Account, account_of
from threadcrew.domain.people.origin_rules import RETRY_AFTER_S, Status
from threadcrew.domain.people.person import OIDC, Person
from threadcrew.domain.task.effects import HangUp, Verify
from threadcrew.log import log
from threadcrew.store import Batch
from threadcrew.tasks import revocation
from threadcrew.tasks.commits import commit, commit_and_send
from threadcrew.tasks.transaction import Transaction

if TYPE_CHECKING:
    from threadcrew.accounts.origin_checks import OriginCheck

_LEASE_S = 30
_WAIT_S, _POLL_S = 10, 0.2


def status(deployment: Deployment, identity: str, installation: str = "") -> Status:
    """An origin's status, for the API. It has no platform tokens, so the platform worker does any check that is due."""
    origin = deployment.store.people.get(identity)
    if known := _known(deployment, origin):
        return known
    try:
        reply = deployment.signals.call_platform_worker(Verify(identity, installation))
        said: Status = msgspec.json.decode(reply, type=Status)
    except Exception:
        log.exception("verification failed", identity=identity)
        return _without_answer(deployment, origin)
    return said


def verify(deployment: Deployment, identity: str, installation: str = "") -> Status:
    """An origin's status, for a function with the platform key. It asks the platform or provider if a check is due."""
    from threadcrew.accounts import origin_checks  # imported here to keep it out of the API's cold start

    if known := _known(deployment, deployment.store.people.get(identity)):
        return known
    deployment.refresh()  # the configuration may have admitted them a moment ago
    if (origin := commit(deployment, partial(_lease, deployment, identity))[0]) is None:
        return _await_other(deployment, identity)
    check = origin_checks.ask(deployment, origin, installation)
    outcome, signals = commit(deployment, partial(_conclude, deployment, origin, check))
    deployment.send(each for each in signals if isinstance(each, HangUp))  # the sweeper runs any eviction
    return outcome


def review(deployment: Deployment) -> None:
    """Verifies again each account whose origin is no longer admitted, after new rules or the end of an installation."""
    store = deployment.store
    accounts = [account for account in store.accounts.after("") if account.origin]
    for origin in store.people.many(account.origin for account in accounts).values():
        if origin.verification.source and not _is_admitted(deployment, origin):
            verify(deployment, origin.identity)


def record_owners(deployment: Deployment) -> None:
    """Before the configuration changes, marks the owners whom it names. An earlier release's accounts lack the mark."""
    for account in deployment.store.accounts.after(""):
        if not account.configured_owner:
            update_ownership(deployment, account)


def as_configured(deployment: Deployment, account: Account) -> Account:
    """Returns the account without any ownership that the configuration has withdrawn."""
    if not (account.origin and account.owner):
        return account
    return origin_rules.with_ownership(deployment.settings, account, deployment.store.people.get(account.origin))


def update_ownership(deployment: Deployment, account: Account) -> Account:
    """Stores the result of `as_configured`. Among the Lambda functions, only the API may write accounts."""

    def work(transaction: Transaction) -> Account:
        stored = transaction.store.accounts.get(account.id) or account
        if (ruled := as_configured(deployment, stored)) != stored:
            transaction.also(lambda batch: batch.put_account(ruled))
        if stored.owner and not ruled.owner:
            transaction.note(account.identity, Audit("owner_dismissed", reason="configuration"))
            broadcast.people_changed(transaction)
        return ruled

    if as_configured(deployment, account) == account:
        return account
    deployment.refresh()  # the configuration may have named them a moment ago
    return commit_and_send(deployment, work)


def _lease(deployment: Deployment, identity: str, transaction: Transaction) -> Person | None:
    """Takes the lease on checking an origin. Returns None if another caller holds it, or has just checked."""
    origin = transaction.store.people.get(identity)
    if _known(deployment, origin) or transaction.now < origin.verification.asking_until:
        return None
    leased = origin.replace(verification=origin.verification.replace(asking_until=transaction.now + _LEASE_S))
    transaction.also(lambda batch: batch.put_person(leased))
    return leased


def _await_other(deployment: Deployment, identity: str) -> Status:
    """Waits for the lease holder's result. A page sends several requests at once, and none should fail for that."""
    deadline = deployment.clock() + _WAIT_S
    while True:
        origin = deployment.store.people.get(identity)
        said, now = _known(deployment, origin) or _without_answer(deployment, origin), deployment.clock()
        if said != "unknown" or now >= min(deadline, origin.verification.asking_until):
            return said
        deployment.sleep(_POLL_S)


def _conclude(deployment: Deployment, leased: Person, check: "OriginCheck", transaction: Transaction) -> Status:
    store, origin = transaction.store, transaction.store.people.get(leased.identity)
    if origin.verification != leased.verification:  # they have signed in again meanwhile, or been removed
        return _known(deployment, origin) or _without_answer(deployment, origin)
    if check.outcome == "deactivated":
        revocation.remove(transaction, origin, "deactivated")
        return "ended"
    retry_at = transaction.now + RETRY_AFTER_S if check.outcome == "no_answer" else 0
    origin = origin.replace(verification=check.verification.replace(asking_until=0, retry_at=retry_at))
    account = store.accounts.get(account_id) if (account_id := account_of(origin)) else None
    account = account if account and account.origin == origin.identity else None
    outcome = "ended" if check.outcome == "not_admitted" else _known(deployment, origin) or "unknown"
    if account and outcome == "ended":
        revocation.sign_out(transaction, account, is_admitted=False)
    else:
        transaction.also(partial(Batch.put_person, person=origin))
    if account and outcome != "valid":
        sockets = store.accounts.sockets(account.id)
        revocation.hang_up(transaction, sockets, sockets.open)
    return outcome


def _known(deployment: Deployment, origin: Person) -> Status | None:
    if origin.removed:
        return "ended"
    return origin_rules.known_status(origin, deployment.clock(), admitted=_is_admitted(deployment, origin))


def _without_answer(deployment: Deployment, origin: Person) -> Status:
    return origin_rules.without_answer(origin, deployment.clock(), admitted=_is_admitted(deployment, origin))


def _is_admitted(deployment: Deployment, origin: Person) -> bool:
    key = origin.verification.source if origin.platform != OIDC else ""
    source = deployment.store.installations.get(key) if key else None
    return origin_rules.is_admitted(deployment.settings, origin, source)
