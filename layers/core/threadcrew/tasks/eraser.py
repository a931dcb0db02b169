"""Erases a deleted message's copies, as many as one transaction takes. Every step is safe to repeat."""

from collections.abc import Iterable, Sequence
from functools import partial

from threadcrew.domain.files.file import File, safe_name
from threadcrew.domain.messages import erasure
from threadcrew.domain.messages.lines import Line
from threadcrew.domain.messages.message import Address, Attachment, Envelope, Message
from threadcrew.domain.messages.tombstones import Tombstone
from threadcrew.domain.task.effects import change
from threadcrew.store import Batch
from threadcrew.tasks.transaction import Transaction


def follow_edit(transaction: Transaction, tombstone: Tombstone, line: Line, edited: Line) -> None:
    """Has the sweeper erase what an edit has taken out of a line: its files, and the words in its envelope."""
    cut = [file for file in line.attachments if file.id not in {each.id for each in edited.attachments}]
    if cut or (edited.text != line.text and transaction.store.tasks.envelopes([line.owner])):
        eraser = Eraser(transaction, tombstone)
        eraser.add_files(tombstone.address, cut)
        eraser.save()


class Eraser:
    """`save` stores the tombstone with the ids of the files that were found, for the sweeper to delete."""

    def __init__(self, transaction: Transaction, tombstone: Tombstone) -> None:
        self._transaction, self._store = transaction, transaction.store
        self._stored = self._store.history.tombstone(tombstone)
        self.tombstone = self._stored or tombstone

    def erase_lines(self, address: Address, lines: Iterable[Line]) -> None:
        """Empties the message's own line, and takes the message out of lines that forward it."""
        if changed := [erased for line in lines if (erased := self._erased(address, line)) != line]:
            self._transaction.amend(address, changed)

    def erase_envelope(self, envelope: Envelope) -> None:
        """Erases the message from its envelope or from one that quotes it. The envelope stays, to stop duplicates."""
        message, message_id = envelope.message, self.tombstone.message_id
        is_own = envelope.task == self.tombstone.envelope
        left = message.without_content() if is_own else erasure.without_quotations(message, message_id)
        if left == message:
            return
        if is_own and message.sent_at:  # an echo is posted after its request was stored
            self.tombstone = self.tombstone.replace(sent_at=min(self.tombstone.sent_at, message.sent_at))
        gone = [file for file in message.all_attachments if file not in left.all_attachments]
        self.add_files(message.address, message.attachments if is_own else gone)
        self._transaction.also(partial(Batch.put_envelope, envelope=erasure.with_message(envelope, left)))
        self._erase_in_task(envelope.joins or envelope.task, left, gone, is_own=is_own)

    def add_files(self, address: Address, attachments: Iterable[Attachment]) -> None:
        """Each conversation keeps its own copy of an attachment."""
        self.add_file_ids(File.of(each, address.conversation).id for each in attachments)

    def add_file_ids(self, ids: Iterable[str]) -> None:
        self.tombstone = self.tombstone.replace(files=tuple(dict.fromkeys((*self.tombstone.files, *ids))))

    def save(self) -> None:
        if self.tombstone != self._stored:
            self._transaction.also(partial(Batch.put_tombstone, tombstone=self.tombstone))

    def _erased(self, address: Address, line: Line) -> Line:
        tombstone = self.tombstone
        if line.id == tombstone.message_id or (line.order is not None and line.owner == tombstone.envelope):
            self.add_files(address, line.attachments)
            return line.amended(None, tombstone.deleted_at, ())
        gone = erasure.quotations_of(tombstone.message_id, line.forwards)
        files = [file for quote in gone for file in quote.attachments]
        self.add_files(address, files)
        return line.replace(
            forwards=tuple(quote for quote in line.forwards if quote not in gone),
            attachments=tuple(file for file in line.attachments if file not in files),
        )

    def _erase_in_task(self, task_id: str, left: Message, gone: Sequence[Attachment], *, is_own: bool) -> None:
        if (task := self._transaction.task(task_id)) is None:
            return
        rest = [left if each.key == left.key else each for each in self._store.tasks.messages_of(task)]
        lost = erasure.lose_message(task, left.id, rest) if is_own else erasure.lose_quotation(task, rest)
        lost = lost.then(erasure.retract_transcripts) if gone else lost
        still_asked = {file.id for message in rest for file in message.all_attachments}
        files = {file.id for file in task.files if file.attachment in {each.id for each in gone} - still_asked}
        names = {name for each in gone for name in (each.name, safe_name(each.name))}
        deleted = left.id if is_own else self.tombstone.message_id
        self._transaction.apply(lost.then(lambda task: change(erasure.without_words_of(task, deleted, files, names))))
        if task.features.offer and (steered := self._transaction.task(task.features.offer.to)):
            steered = erasure.lose_hint(steered, deleted)
            self._transaction.apply(change(erasure.without_words_of(steered, deleted, files, names)))
