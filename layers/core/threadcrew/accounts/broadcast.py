"""Tells every browser that the list of people has changed."""

import secrets

from threadcrew.domain.task.effects import Announce
from threadcrew.tasks.transaction import Transaction


def people_changed(transaction: Transaction) -> None:
    """Call it when someone joins, goes or is restored, or gets another name or role.

    A browser reads the list again when a poll brings a new revision. The announcement only makes it poll at once.
    """
    accounts = transaction.store.accounts
    transaction.also(lambda batch: batch.put_people_revision(secrets.token_hex(8)))
    if connections := accounts.connections((each.id for each in accounts.after("")), transaction.now):
        transaction.signal(Announce(connections, "", 0))
