from threadcrew.accounts import members
from threadcrew.deployment import Deployment
from threadcrew.domain.bots.catalog import Catalog
from threadcrew.domain.denials import Denial
from threadcrew.domain.people.accounts import MOST_CONTACTS, Account, Contact
from threadcrew.domain.webchat.rooms import Room
from threadcrew.features.webchat import membership
from threadcrew.store import Store
from threadcrew.tasks.commands import peer_directory
from threadcrew.tasks.commits import commit
from threadcrew.tasks.transaction import Transaction


def of(store: Store, account: Account) -> list[Contact]:
    """Returns an account's contacts, without deleted bots."""
    entries = store.accounts.contacts(account.id).entries
    bots = store.bots.cards_named(each.id for each in entries if each.kind == "bot")
    return [each for each in entries if each.kind != "bot" or each.id in bots]


def own_catalog(store: Store, account: Account) -> Catalog:
    """Returns an account's catalog outside any room. It holds no peer's bot."""
    return membership.catalog(store, Room("", "bot", {}), account)


def keep(deployment: Deployment, by: Account, contact: Contact, *, wanted: bool) -> None:
    """Adds or removes a contact, which is only a bookmark and grants nothing."""
    store = deployment.store
    if wanted and contact.kind == "person":
        members.present(store, contact.id)
    elif wanted and "." in contact.id:
        peer_directory.check_may_refer(store, own_catalog(store, by), contact.id)
    elif wanted and not store.bots.cards_named([contact.id]):
        raise Denial("missing", "no_such_bot", "There is no such bot.")

    def work(transaction: Transaction) -> None:
        known = store.accounts.contacts(by.id)
        entries = (*(each for each in of(store, by) if each != contact), *[contact] * wanted)
        if len(entries) > MOST_CONTACTS:
            raise Denial("conflict", "too_many_contacts", f"You can have at most {MOST_CONTACTS} contacts.")
        transaction.also(lambda batch: batch.put_contacts(known.replace(entries=entries)))

    commit(deployment, work)
