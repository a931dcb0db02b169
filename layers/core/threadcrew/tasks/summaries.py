"""Requests a conversation's summary, and takes the lease to write it."""

from threadcrew.domain.messages.summaries import Commission, Summary
from threadcrew.domain.task.task import Task
from threadcrew.tasks import ledger
from threadcrew.tasks.transaction import Transaction


def commission(transaction: Transaction, task: Task, model: str, history_chars: int) -> bool:
    """Requests a summary. Returns False if one is already being written."""
    summary = transaction.store.history.summary(task.address)
    if summary.due_at is not None:
        return False
    wanted = summary.requested(Commission(model, task.bot, ledger.payer(task).person, history_chars), transaction.now)
    transaction.also(lambda batch: batch.put_summary(wanted))
    return True


def begin(transaction: Transaction, conversation: str) -> Summary | None:
    """Takes the lease on a summary. Returns None if none is due, or another worker holds the lease."""
    summary = transaction.store.history.summary_of(conversation)
    if summary is None or summary.due_at is None or (summary.tries and summary.due_at > transaction.now):
        return None
    transaction.also(lambda batch: batch.put_summary(summary.begun(transaction.now)))
    return summary
