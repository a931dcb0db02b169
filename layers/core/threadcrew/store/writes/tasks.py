"""Writes tasks, their messages and their audit events."""

from collections.abc import Sequence

from threadcrew.domain.audit import AuditEvent
from threadcrew.domain.bots.catalog import TaskRoom
from threadcrew.domain.hosts.host import awaits_host, host_of
from threadcrew.domain.messages.deferred import DeferredQueue
from threadcrew.domain.messages.message import Envelope, Message
from threadcrew.domain.messages.posts import Slot
from threadcrew.domain.messages.tombstones import Copy
from threadcrew.domain.task.attempt_results import Report
from threadcrew.domain.task.task import FinishedStep, State, Task, task_id
from threadcrew.domain.task.transcripts import Transcript
from threadcrew.store import keys
from threadcrew.store.table import Delete, Key, Listing, Put
from threadcrew.store.writes.base import CLAIMS_LAST_S, MESSAGES_COUNT_S, Writes, encode

_REQUESTS_LISTED_S = 400 * 24 * 3600


class TaskWrites(Writes):
    def add_envelope(self, envelope: Envelope) -> None:
        """Guarantee 2: the task's id is the message's idempotency key, so a repeat raises `DuplicateWrite`."""
        self._writes.append(Put(keys.envelope(envelope.task), encode(envelope), claim=True))

    def reserve_envelope(self, envelope: Envelope) -> None:
        """Claims a deleted message's idempotency key, for as long as its platform may still deliver that message."""
        expires_at = self._now + CLAIMS_LAST_S
        self._writes.append(Put(keys.envelope(envelope.task), encode(envelope), claim=True, expires_at=expires_at))

    def reserve_claim(self, name: str) -> None:
        """Makes every later `claim` of this name fail. It succeeds whether or not there was an earlier one."""
        self._writes.append(Put(keys.claim(name), b"null", expires_at=self._now + CLAIMS_LAST_S))

    def put_deferred(self, queue: DeferredQueue) -> None:
        listing = Listing(keys.DEFERRED_QUEUES, keys.rank(queue.id)) if queue.messages else None
        self._replace(keys.deferred(queue.id), queue, queue.due_at, listing, self._now + CLAIMS_LAST_S)

    def count_request(self, message: Message) -> None:
        """Counts a request for its author's rate limit. The same entry lists the author's tasks, saving a write."""
        self._count(message, (self._now, task_id(message)), _REQUESTS_LISTED_S)

    def count_message(self, message: Message) -> None:
        self._count(message, None, MESSAGES_COUNT_S)

    def put_task(self, stored: Task | None, task: Task) -> None:
        """Writes a task, and the index entries that list and count it. Each entry has one writer, so none is hot."""
        listing = (keys.UNFINISHED_TASKS, task.created_at) if task.unfinished else (keys.FINISHED_TASKS, self._now)
        self._replace(keys.task(task.id), task, task.due_at, Listing(*listing))
        old, new = _entries(stored), _entries(task)
        self._writes += [Put(key, encode(task.id)) for key in new if key not in old]
        self._writes += [Delete(key) for key in old if key not in new]
        if task.watch and task.watch != (stored and stored.watch):
            self._put(keys.watch(task.watch.trigger, task.id), task.watch)
        elif stored and stored.watch and not task.watch:
            self._writes.append(Delete(keys.watch(stored.watch.trigger, task.id)))
        if stored and (host := host_of(stored)) and host != host_of(task):
            self._writes.append(Delete(keys.sealed_work(host, task.id)))

    def add_step(self, task_id: str, step: FinishedStep) -> None:
        self._put(keys.step(task_id, step.index), step)

    def add_copy_of_results(self, task_id: str, copy: Copy) -> None:
        """Records that a redo has taken over results which this task wrote."""
        self._put_message(keys.copy_of_results(task_id, copy.holder), copy)

    def put_envelope(self, envelope: Envelope) -> None:
        """Writes without a condition, so that losing a race raises `Conflict` on the task, which is retried."""
        self._put(keys.envelope(envelope.task), envelope)

    def put_transcript(self, task_id: str, step: int, transcript: Transcript) -> None:
        self._put(keys.transcript(task_id, step), transcript)

    def put_report(self, task_id: str, report: Report) -> None:
        self._put(keys.report(task_id), report)

    def put_slot(self, task_id: str, name: str, slot: Slot) -> None:
        self._put(keys.slot(task_id, name), slot)

    def delete_slot(self, task_id: str, name: str) -> None:
        self._writes.append(Delete(keys.slot(task_id, name)))

    def add_task_room(self, room: TaskRoom) -> None:
        """Records a task's room. The commit raises `DuplicateWrite` if the room is another task's."""
        self._writes.append(Put(keys.task_room(room.address), encode(room), claim=True))
        self._put(keys.room_of_task(room.task), room.address)

    def add_audit(self, events: Sequence[AuditEvent]) -> None:
        """Stores audit events as one item. They must share their time, and their task or other subject."""
        key = keys.audit(events[0].task or events[0].conversation, self.stamp(events[0].event))
        self._writes.append(Put(key, encode(events), listing=Listing(keys.AUDIT_EVENTS, events[0].at)))

    def _count(self, message: Message, value: object, lasts_s: float) -> None:
        key = keys.request_of_author(message.address.platform, message.author.id, self.stamp(task_id(message)))
        self._writes.append(Put(key, encode(value), expires_at=self._now + lasts_s))


def _entries(task: Task | None) -> list[Key]:
    if task is None or not task.unfinished:
        return []
    entries = list(dict.fromkeys(keys.unfinished(room, task.id) for room in (task.address, task.workplace) if room))
    if task.caller:
        entries.append(keys.call_from(task.caller.peer, task.id))
    if task.wait and task.awaited:
        entries.append(keys.wait_of_author(task.address.platform, task.author.id, task.id))
    if host := host_of(task):
        entries.append(keys.mailbox(host, task.id))
    if (task.state is State.WAITING or awaits_host(task)) and not task.caller:  # a peer has a limit of its own
        entries.append(keys.waiting_for_bot(task.bot, task.id))
        entries.append(keys.waiting_of_author(task.address.platform, task.author.id, task.id))
    return entries
