"""Has a conversation's summary written."""

from threadcrew.domain.messages.summaries import Commission, Summary
from threadcrew.domain.task.task import Task
from threadcrew.tasks import ledger
from threadcrew.tasks.transaction import Transaction


def commission(transaction: Transaction, task: Task, model: str, room: int) -> bool:
    """False if one is being written already."""
    summary = transaction.store.history.summary(task.address)
    if summary.due_at is not None:
        return False
    wanted = summary.commissioned(Commission(model, task.bot, ledger.payer(task).person, room), transaction.now)
    transaction.also(lambda batch: batch.put_summary(wanted))
    return True


def begin(transaction: Transaction, conversation: str) -> Summary | None:
    """None unless it is wanted, and nobody else is at it."""
    summary = transaction.store.history.summary_of(conversation)
    if summary is None or summary.due_at is None or (summary.tries and summary.due_at > transaction.now):
        return None
    transaction.also(lambda batch: batch.put_summary(summary.begun(transaction.now)))
    return summary
