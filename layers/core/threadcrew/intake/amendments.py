"""Edits and deletions change the history and a deferred message, and never a task."""

from threadcrew.deployment import Deployment
from threadcrew.domain import mentions
from threadcrew.domain.redaction import redact_platform_tokens
from threadcrew.intake import deferral
from threadcrew.platforms.events import Amended
from threadcrew.platforms.naming import IN_THE_INGRESS_S, NameSearch
from threadcrew.tasks.transaction import Transaction


def amend(transaction: Transaction, event: Amended, deployment: Deployment | None = None) -> None:
    """`deployment` looks up the names that an edit mentions. The web chat's edits need none."""
    store, address = transaction.store, event.address
    if (installation := transaction.installation(address)) is None:
        return
    deferral.amend(transaction, event)
    posted = store.posted(address, event.id) if event.text is None else None
    if posted and posted.line:
        transaction.also(lambda batch: batch.put_posted(address, event.id, posted.but(text="")))
    line = (
        store.history.line(address, posted.line)
        if posted and posted.line
        else store.history.line_of(address, event.id, event.sent_at)
    )
    if line is None:
        return
    text = event.text and redact_platform_tokens(event.text)
    if text and event.mentions and deployment:
        found = NameSearch(deployment.lookups(installation), address, event.mentions, IN_THE_INGRESS_S).found()
        text = mentions.spell_out_request(text, mentions.with_names(event.mentions, found))
    attachments = line.attachments if event.attachments is None else event.attachments
    if (amended := line.amended(text, event.at, attachments)) != line:
        transaction.amend(address, [amended])
