"""Takes an edit or a deletion. Each changes the history at once, and leaves a tombstone for the sweeper."""

from collections.abc import Iterable
from functools import partial

from threadcrew.deployment import Deployment
from threadcrew.domain import mentions
from threadcrew.domain.lines import Line
from threadcrew.domain.messages import Author, Envelope, Message
from threadcrew.domain.posts import ECHO_SLOT, Posted
from threadcrew.domain.redaction import redact_platform_tokens
from threadcrew.domain.tasks import task_id
from threadcrew.domain.tombstones import Tombstone
from threadcrew.intake import deferral, quotations
from threadcrew.platforms.events import Amended
from threadcrew.platforms.naming import IN_THE_INGRESS_S, NameSearch
from threadcrew.store import Batch
from threadcrew.tasks.erasing import Eraser
from threadcrew.tasks.transaction import Transaction


def amend(transaction: Transaction, event: Amended, deployment: Deployment | None = None) -> None:
    """`deployment` looks up the names that an edit mentions. The web chat's edits need none."""
    if transaction.installation(event.address) is None:
        return
    if event.text is None:
        delete(transaction, event)
    else:
        _edit(transaction, event, deployment)


def delete(transaction: Transaction, event: Amended, files: Iterable[str] = ()) -> None:
    """Stops the message's task, and empties its line and envelope. `files` are its own in the web chat."""
    store, address = transaction.store, event.address
    was_deferred = deferral.withdraw(transaction, event)
    posted = store.posted(address, event.id)
    envelope_id = _echoed_by(transaction, event, posted) if posted else task_id(_blank(event))
    if posted and not (posted.line or envelope_id):
        return  # no record has a copy of a notice
    eraser = Eraser(transaction, _tombstone(transaction, event, envelope_id))
    eraser.add_file_ids(files)
    if posted and posted.line:
        _empty_answer(transaction, event, posted)
    elif line := store.history.line_of(address, event.id, event.sent_at):
        eraser.erase_lines(address, [line])
    if envelope := envelope_id and store.envelopes([envelope_id]).get(envelope_id):
        eraser.erase_envelope(envelope)
    elif not (posted or was_deferred):
        _forestall(transaction, _blank(event))
    eraser.save()


def _edit(transaction: Transaction, event: Amended, deployment: Deployment | None) -> None:
    store, address = transaction.store, event.address
    deferral.edit(transaction, event)
    if (line := store.history.line_of(address, event.id, event.sent_at)) is None:
        return
    said = _blank(event).but(text=event.text, forwards=event.forwards or (), mentions=event.mentions)
    said = said.with_texts(redact_platform_tokens)
    if event.mentions and deployment and (installation := transaction.installation(address)):
        found = NameSearch(deployment.lookups(installation), address, event.mentions, IN_THE_INGRESS_S).found()
        said = mentions.named(said, found)
    shared = tuple(filter(None, (quotations.resolve(store, address, each)[0] for each in said.forwards)))
    attachments = line.attachments if event.attachments is None else event.attachments
    edited = line.amended(said.text, event.at, attachments, None if event.forwards is None else shared)
    if edited != line:
        transaction.amend(address, [edited])
        _erase_what_was_cut(transaction, event, line, edited)


def _erase_what_was_cut(transaction: Transaction, event: Amended, line: Line, edited: Line) -> None:
    cut = [file for file in line.attachments if file.id not in {each.id for each in edited.attachments}]
    if cut or (edited.text != line.text and transaction.store.envelopes([line.owner])):
        eraser = Eraser(transaction, _tombstone(transaction, event, line.owner).but(edited_at=event.at))
        eraser.add_files(event.address, cut)
        eraser.save()


def _forestall(transaction: Transaction, message: Message) -> None:
    """Takes the idempotency keys of a message that may yet arrive, so that it counts as a duplicate."""
    transaction.retry_if_taken()
    transaction.also(partial(Batch.reserve_envelope, envelope=Envelope.seal(task_id(message), message, (), "deleted")))
    transaction.also(partial(Batch.reserve_claim, name=f"overheard:{message.identity}"))


def _empty_answer(transaction: Transaction, event: Amended, posted: Posted) -> None:
    """Someone has deleted a bot's post."""
    store, address = transaction.store, event.address
    transaction.also(lambda batch: batch.put_posted(address, event.id, posted.but(text="")))
    if (line := store.history.line(address, posted.line)) is None or line.is_deleted:
        return
    transaction.amend(address, [line.amended(None, event.at, ())])
    steps = (step for step in store.finished_steps(posted.task) if step.bot == posted.bot and step.text == line.text)
    if step := next(steps, None):
        transaction.also(partial(Batch.add_step, task_id=posted.task, step=step.but(text="", sources=())))


def _echoed_by(transaction: Transaction, event: Amended, posted: Posted) -> str:
    """The task whose request the post shows. A request that came as a native command has no other message."""
    echo = None if posted.line else transaction.store.slot(posted.task, ECHO_SLOT)
    return posted.task if echo and echo.message_id == event.id else ""


def _tombstone(transaction: Transaction, event: Amended, envelope_id: str) -> Tombstone:
    return Tombstone(event.address, event.id, event.sent_at, transaction.now, envelope_id, due_at=transaction.now)


def _blank(event: Amended) -> Message:
    return Message(event.key, event.id, event.address, Author("", ""), "", event.sent_at, "")
