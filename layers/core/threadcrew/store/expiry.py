"""Deleting old records. Each method deletes one for each key that is taken from it, so a caller may stop at any."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import msgspec

from threadcrew.domain.catalog import Roster
from threadcrew.domain.files import derived_id
from threadcrew.domain.messages import Address
from threadcrew.domain.origins import Scope
from threadcrew.domain.record import Record
from threadcrew.domain.rooms import Entry, Room
from threadcrew.domain.tasks import Joined
from threadcrew.store import keys
from threadcrew.store.projects import Projects
from threadcrew.store.retrying import retrying
from threadcrew.store.schedules import Schedules
from threadcrew.store.table import Delete, Key, Put, Table

_SETTLES_S = 30
"""A step that ends just as its bot is deleted can still write a memory."""


class _Burst(Record, frozen=True):
    """The part of a task that names its other envelopes."""

    joined: tuple[Joined, ...] = ()


class Expiry:
    def __init__(self, table: Table) -> None:
        self._table = table

    def messages(self, before: float) -> Iterator[Key]:
        """The tasks that have ended, with their requests and results, and the conversations' history."""
        for state in self._table.listed(keys.FINISHED_TASKS, 0, before):
            parts = [key for key in self._table.keys(state.partition) if key != state and not keys.is_audit(key)]
            body = self._table.get(state)
            joined = msgspec.json.decode(body, type=_Burst).joined if body else ()
            yield from map(self._delete, [*(keys.envelope(each.envelope) for each in joined), *parts, state])
        yield from map(self._delete, self._table.listed(keys.MESSAGES, 0, before))

    def audit_events(self, before: float) -> Iterator[Key]:
        return map(self._delete, self._table.listed(keys.AUDIT_EVENTS, 0, before))

    def files(self, before: float, delete_bytes: Callable[[str], None]) -> Iterator[Key]:
        for key in self._table.listed(keys.FILES, 0, before):
            delete_bytes(key.partition.removeprefix(keys.FILE))
            yield self._delete(key)

    def bodies(self, before: float, turn: int) -> Iterator[Key]:
        return self._table.drop_unused_bodies(before, turn)

    def room(self, room: Room, address: Address, delete_bytes: Callable[[str], None]) -> Iterator[Key]:
        """All that a closed room holds but its versions' files. Its own record is due until the rest has gone."""
        state, entries = keys.room(room.id), keys.entry(room.id, 0)
        for schedule in Schedules(self._table).in_room(address.room_key):
            self._table.write(
                [Delete(key) for key in (keys.schedule(schedule.id), *keys.entries_of_schedule(schedule))]
            )
            yield keys.schedule(schedule.id)
        threads, delivered = set[str](), cache(partial(Projects(self._table).files_delivered_to, address.room_key))
        for body in self._table.query(Key(entries.partition, entries.sort.rstrip("0"))):
            entry = msgspec.json.decode(body, type=Entry)
            if entry.thread not in threads:
                threads.add(entry.thread)
                thread = address.but(thread=entry.thread)
                yield from map(
                    self._delete, [*self._table.keys(keys.line(thread).partition), keys.summary(thread.conversation)]
                )
            for file in entry.files:
                if entry.sender == "person" or file.id not in delivered():
                    yield self._delete(keys.rendition(file.id))
                    for file_id in (*(derived_id(file.id, form) for form in ("text", "image", "source")), file.id):
                        delete_bytes(file_id)
                        yield self._delete(keys.file(file_id))
            yield self._delete(keys.entry(room.id, entry.id))
        for partition in (entries.partition, keys.read_mark(room.id).partition, state.partition):
            yield from (self._delete(key) for key in self._table.keys(partition) if key != state)
        yield from (self._delete(keys.seat(account, room.id)) for account in room.members)
        erased = Room(room.id, room.kind, {}, closed_at=room.closed_at, version=room.version + 1)
        self._table.write([Put(state, msgspec.json.encode(erased), room.version)])
        yield state

    def bot(self, bot_id: str, now: float) -> Iterator[Key]:
        """A deleted bot's memberships and memory. Its erasure is due until they have gone."""
        for body in self._table.query(keys.membership(bot_id)):
            retrying(partial(self._leave, keys.roster(msgspec.json.decode(body, type=Scope)), bot_id))
        erasure = keys.erasure(bot_id)
        yield from map(self._delete, [key for key in self._table.keys(erasure.partition) if key != erasure])
        if (deleted_at := self._table.get(erasure)) and now > msgspec.json.decode(deleted_at, type=float) + _SETTLES_S:
            yield self._delete(erasure)

    def _leave(self, key: Key, bot_id: str) -> None:
        if body := self._table.get(key):
            roster = msgspec.json.decode(body, type=Roster)
            rest = roster.without(bot_id).but(version=roster.version + 1)
            self._table.write([Put(key, msgspec.json.encode(rest), roster.version)])

    def _delete(self, key: Key) -> Key:
        self._table.write([Delete(key)])
        return key
