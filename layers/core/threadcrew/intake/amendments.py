"""Edits and deletions change the history and a deferred message, and never a task."""

from threadcrew.domain.redaction import redact_platform_tokens
from threadcrew.intake import deferral
from threadcrew.platforms.events import Amended
from threadcrew.tasks.transaction import Transaction


def amend(transaction: Transaction, event: Amended) -> None:
    store, address = transaction.store, event.address
    if transaction.installation(address) is None:
        return
    deferral.amend(transaction, event)
    posted = store.posted(address, event.id) if event.text is None else None
    if posted and posted.line:
        transaction.also(lambda batch: batch.put_posted(address, event.id, posted.but(text="")))
    line = (
        store.line(address, posted.line) if posted and posted.line else store.line_of(address, event.id, event.sent_at)
    )
    if line is None:
        return
    attachments = line.attachments if event.attachments is None else event.attachments
    if (amended := line.amended(event.text and redact_platform_tokens(event.text), event.at, attachments)) != line:
        transaction.also(lambda batch: batch.put_line(address, amended))
