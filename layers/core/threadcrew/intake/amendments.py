"""Edits and deletions change the history and a deferred message, and never a task."""

from threadcrew.deployment import Deployment
from threadcrew.domain import mentions
from threadcrew.domain.messages import Author, Message
from threadcrew.domain.redaction import redact_platform_tokens
from threadcrew.intake import deferral, quotations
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
    attachments = line.attachments if event.attachments is None else event.attachments
    said = Message("", event.id, address, Author("", ""), event.text or "", 0, "", forwards=event.forwards or ())
    said = said.but(mentions=event.mentions).with_texts(redact_platform_tokens)
    if event.mentions and deployment:
        found = NameSearch(deployment.lookups(installation), address, event.mentions, IN_THE_INGRESS_S).found()
        said = mentions.named(said, found)
    shared = tuple(filter(None, (quotations.resolve(store, address, each)[0] for each in said.forwards)))
    text, forwards = None if event.text is None else said.text, None if event.forwards is None else shared
    if (amended := line.amended(text, event.at, attachments, forwards)) != line:
        transaction.amend(address, [amended])
