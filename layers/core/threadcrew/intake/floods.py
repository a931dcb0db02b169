"""Accounts for messages that are dropped over their author's rate limit, at the cost of one commit a minute."""

from threadcrew.domain.audit import Audit
from threadcrew.domain.messages.message import Message
from threadcrew.tasks.transaction import Transaction


def note(transaction: Transaction, dropped: Message) -> None:
    """Audits the first message that an author has dropped in each minute. It stands for that minute's others."""
    name = f"flood:{dropped.address.platform}:{dropped.author.id}:{transaction.now // 60:.0f}"
    if not transaction.store.counts.is_claimed(name):
        transaction.also(lambda batch: batch.claim(name))
        transaction.note(dropped.address.conversation, Audit("flood_refused", dropped.author.id))
