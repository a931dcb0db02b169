"""Lists, admits and removes people, for the owners."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

from threadcrew.accounts import broadcast
from threadcrew.console.pagination import Page, page
from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit
from threadcrew.domain.denials import Denial
from threadcrew.domain.messages.message import platform_of
from threadcrew.domain.people import person as people
from threadcrew.domain.people.accounts import OWNER, Account, account_of
from threadcrew.domain.people.person import Person
from threadcrew.domain.usage import month_of
from threadcrew.store import Batch
from threadcrew.tasks import revocation
from threadcrew.tasks.commits import commit, commit_and_send
from threadcrew.tasks.transaction import Transaction

Access = Literal["role", "added", "removed"]


def known(deployment: Deployment, cursor: str | None, limit: int) -> Page[Person]:
    """A page of the people who were added, removed or linked, followed by the others who have asked this month."""
    store = deployment.store

    def askers(until: float) -> Iterator[tuple[float, Person | None]]:
        identities = sorted({line.person for line in store.usage.lines(month_of(deployment.clock()))}, reverse=True)
        ranked = [(rank, each) for rank, each in enumerate(identities, 1) if rank <= until]
        while some := ranked[-100:]:
            del ranked[-100:]
            found = store.people.many(each for _, each in some)
            yield from ((rank, None if found[each].version else found[each]) for rank, each in reversed(some))

    return page([store.people.all, askers], cursor, limit)


def add(deployment: Deployment, by: Account, identity: str) -> Person:
    """Admits an identity whatever its role, and undoes the removal of all the person's identities."""

    def work(transaction: Transaction) -> Person:
        stored = transaction.store.people.get(identity)
        person = stored.replace(allowed=True, removed=False)
        for each in (person, *map(transaction.store.people.get, person.linked)):
            transaction.also(partial(Batch.put_person, person=each.replace(removed=False)))
        transaction.note(identity, Audit("person_added", by.id))
        if stored.removed and account_of(person):
            broadcast.people_changed(transaction)
        return person

    return commit_and_send(deployment, work)


def remove(deployment: Deployment, by: Account, identity: str) -> Person:
    def work(transaction: Transaction) -> Person:
        person = transaction.store.people.get(identity)
        if identity == OWNER.identity:
            message = "That is whoever has the deployment's credentials. Take away their AWS access instead."
            raise Denial("conflict", "first_owner", message)
        if OWNER.identity in person.linked:
            message = f"{identity} is linked to the first owner, who cannot be removed. They have to unlink it first."
            raise Denial("conflict", "first_owner", message)
        revocation.remove(transaction, person, "by an owner", by.id)
        return person.without_access(transaction.now)

    return commit_and_send(deployment, work)


def let_create_bots(deployment: Deployment, by: Account, identity: str, *, may: bool) -> Person:
    """Grants or revokes the right to create bots, for all the person's identities."""

    def work(transaction: Transaction) -> Person:
        person = transaction.store.people.get(identity)
        if may and person.removed:
            raise Denial("conflict", "person_removed", f"{identity} has been removed. Restore them first.")
        for each in (person, *map(transaction.store.people.get, person.linked)):
            transaction.also(partial(Batch.put_person, person=each.replace(creates_bots=may)))
        transaction.note(identity, Audit("bot_creation_granted" if may else "bot_creation_revoked", by.id))
        return person.replace(creates_bots=may)

    return commit(deployment, work)[0]


def platform_owners(deployment: Deployment) -> set[str]:
    """The identities that the configuration or an installation names as owners. A removal does not change those."""
    named = [(platform_of(key), app.owners) for key, app in deployment.settings.apps.items()]
    named += [(each.platform, each.owners) for each in deployment.store.installations.all()]
    return {people.identity(platform, owner) for platform, owners in named for owner in owners}


def access(person: Person) -> Access:
    return "removed" if person.removed else "added" if person.allowed else "role"


def is_named(person: str, name: str) -> bool:
    """Whether two ids are the same, ignoring case and any platform prefix."""
    return person.rpartition(":")[2].lower() == name.rpartition(":")[2].lower()
