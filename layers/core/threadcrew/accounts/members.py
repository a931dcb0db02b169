"""Creates and changes accounts, and checks that they still have access."""

from collections.abc import Iterable

from threadcrew.accounts import broadcast, verification
from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit
from threadcrew.domain.denials import Denial
from threadcrew.domain.people.accounts import MOST_ISSUED_A_MINUTE, OWNER, Account
from threadcrew.domain.people.codes import PERSONS_CODE_LASTS_S
from threadcrew.domain.webchat.rooms import Member, Room
from threadcrew.store import Store
from threadcrew.tasks.commands import links
from threadcrew.tasks.commits import commit, commit_and_send
from threadcrew.tasks.transaction import Transaction


def add(transaction: Transaction, account: Account, actor: str | None = None) -> Account:
    """Stores a new account, with the room in which its user talks to the concierge."""
    joined = account.replace(joined_at=transaction.now)
    own = Room(account.id, "own", {account.id: Member("admin")}, active_at=transaction.now)
    transaction.also(lambda batch: batch.put_account(joined))
    transaction.also(lambda batch: batch.put_room(own))
    transaction.also(lambda batch: batch.put_seat(account.id, own.id))
    transaction.note(joined.identity, Audit("account_made", actor, reason="owner" if joined.owner else ""))
    broadcast.people_changed(transaction)
    return joined


def add_first_owner(deployment: Deployment) -> None:
    commit(deployment, lambda transaction: transaction.store.accounts.get(OWNER.id) or add(transaction, OWNER))


def present(store: Store, account_id: str) -> Account:
    account = store.accounts.get(account_id)
    if account is None or store.people.get(account.identity).removed:
        raise Denial("missing", "no_such_person", "There is no such person.")
    return account


def without_access(store: Store, account_ids: Iterable[str]) -> set[str]:
    """The ids of the accounts that are removed, or that lost access with their origin and have not returned."""
    accounts = store.accounts.named(account_ids).values()
    persons = store.people.many(identity for account in accounts for identity in account.inseparable)
    return {
        account.id
        for account in accounts
        if persons[account.identity].removed or (account.origin and persons[account.origin].has_lapsed)
    }


def admitted(deployment: Deployment, account: Account, installation: str = "") -> Account | None:
    """The account with the rights that it has now. None if its origin is no longer admitted."""
    if not account.origin:
        return account
    if not is_admitted(deployment, account.origin, installation):
        return None
    return verification.update_ownership(deployment, account)


def is_admitted(deployment: Deployment, origin: str, installation: str = "") -> bool:
    if (status := verification.status(deployment, origin, installation)) == "unknown":
        message = "The platform or provider that this account comes from has not confirmed it. Try again in a minute."
        raise Denial("unavailable", "unverified", message)
    return status == "valid"


def count_issue(transaction: Transaction, account_id: str) -> None:
    """Rate-limits new links and tokens. Writing the account keeps concurrent requests from both passing the limit."""
    account, now = present(transaction.store, account_id), transaction.now
    recent = [at for at in account.granted_at if at > now - 60]
    if len(recent) >= MOST_ISSUED_A_MINUTE:
        raise Denial("too_often", "too_many_grants", "You have made too many links and tokens. Wait a minute.")
    transaction.also(lambda batch: batch.put_account(account.replace(granted_at=(*recent, now))))


def new_link_code(deployment: Deployment, account: Account) -> str:
    """Issues the code that links an identity on another platform to this account."""

    def work(transaction: Transaction) -> str:
        count_issue(transaction, account.id)
        return links.issue(transaction, PERSONS_CODE_LASTS_S, holder=account.identity, holders_name=account.name)

    return commit(deployment, work)[0]


def rename(deployment: Deployment, account_id: str, name: str) -> Account:
    def work(transaction: Transaction) -> Account:
        renamed = present(transaction.store, account_id).replace(name=name)
        transaction.also(lambda batch: batch.put_account(renamed))
        broadcast.people_changed(transaction)
        return renamed

    return commit_and_send(deployment, work)


def appoint(deployment: Deployment, by: Account, account_id: str, *, owner: bool) -> Account:
    if account_id == OWNER.id and not owner:
        raise Denial("conflict", "first_owner", "Whoever has the deployment's credentials is always an owner.")

    def work(transaction: Transaction) -> Account:
        stored = present(transaction.store, account_id)
        account = stored.replace(owner=owner, configured_owner=False, former_owners=None)
        transaction.also(lambda batch: batch.put_account(account))
        transaction.note(account.identity, Audit("owner_appointed" if owner else "owner_dismissed", by.id))
        broadcast.people_changed(transaction)
        return account

    return commit_and_send(deployment, work)


def detach(deployment: Deployment, by: Account, account_id: str) -> None:
    """Makes an account independent of its origin, like one that an owner has invited."""
    if account_id == by.id:
        raise Denial("forbidden", "own_account", "Another owner has to do that for you.")

    def work(transaction: Transaction) -> None:
        account = present(transaction.store, account_id)
        if account.origin:
            kept = verification.as_configured(deployment, account).replace(origin="", configured_owner=False)
            transaction.also(lambda batch: batch.put_account(kept))
            transaction.note(account.identity, Audit("account_detached", by.id, reason=account.origin))
            if kept.owner != account.owner:
                broadcast.people_changed(transaction)

    commit_and_send(deployment, work)
