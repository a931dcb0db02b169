"""Every way in which a bot comes, changes or goes: by the configuration, in a chat or in the console."""

from threadcrew.domain.audit import Audit
from threadcrew.domain.bots.bot import VERSIONS_KEPT, Edition
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.task.effects import Ring
from threadcrew.tasks.transaction import Transaction


def publish(transaction: Transaction, edition: Edition, actor: str | None = None) -> Edition:
    """`edition` has the number of the version that it replaces, or 0. If that is no longer so, the commit conflicts."""
    edition, name = edition.but(bot=edition.bot.but(changed_at=transaction.now)), edition.card.name
    replaced = transaction.store.cards_named([name]).get(name) if edition.number else None
    transaction.also(lambda batch: batch.put_edition(edition, replaced))
    event = "bot_changed" if edition.number else "bot_created"
    transaction.note(f"bot:{edition.card.id}", Audit(event, actor, name, reason=str(edition.number + 1)))
    return edition.but(card=edition.card.but(version=edition.number + 1))


def delete(transaction: Transaction, card: Card, actor: str | None = None) -> None:
    """The sweeper then erases a created bot's memory and memberships, and its host its workspace."""
    numbers = range(max(card.version - VERSIONS_KEPT, 0) + 1, card.version + 1)
    transaction.also(lambda batch: batch.delete_bot(card, numbers))
    transaction.note(f"bot:{card.id}", Audit("bot_deleted", actor, card.name))
    if card.origin and card.host and (host := transaction.store.host(card.host)) and host.connection:
        transaction.signal(Ring(host.connection))
