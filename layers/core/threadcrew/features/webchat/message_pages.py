"""Pages of a room: its history, what has changed since a version, and what matches a search."""

import json
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from threadcrew.deployment import Deployment
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.webchat.rooms import Entry, Room, RoomChange
from threadcrew.features.webchat import membership, room_writes
from threadcrew.store import Store
from threadcrew.tasks.commits import commit_and_send
from threadcrew.tasks.transaction import Transaction

MOST_SEARCHED = 1_000

_CHANGES_A_PAGE = 100
_ENTRIES_A_READ = 50
_BYTES_A_PAGE = 4_000_000  # Lambda returns 6 MB at most
_CHARS_SEARCHED = 5_000_000
_SETTLED_AFTER_S = 60
"""For this long after a change, a read may see half of its transaction."""


class EntryPage(NamedTuple):
    version: int
    entries: list[Entry]
    """Newest first."""
    next: int | None
    """The message before which the next page begins."""


class Size(NamedTuple):
    """The limits of a page of changes. Its first change may exceed them."""

    entries: int = 100
    bytes: int = _BYTES_A_PAGE


class Changes(NamedTuple):
    version: int
    """The last version that this page covers."""
    entries: list[Entry]
    has_room_changed: bool = False
    is_lost: bool = False
    """Whether the changes asked for are no longer kept, so that the client has to begin afresh."""


def history(store: Store, room: Room, before: int | None, limit: int, now: float) -> EntryPage:
    read, size = list[Entry](), 0
    for entry in islice(_back_from(store, room, before, min(limit, _ENTRIES_A_READ)), limit):
        if (size := size + _bytes(entry)) > _BYTES_A_PAGE:
            break
        read.append(entry)
    return _page(room, [entry for entry in read if entry.removed != "deleted"], read[-1] if read else None, now)


def search(store: Store, room: Room, words: str, before: int | None, limit: int, now: float) -> EntryPage:
    """Finds messages with all the words, in any order and case. A page may be empty and still have a next."""
    wanted, found, last = words.casefold().split(), list[Entry](), None
    searched = size = 0
    for entry in islice(_back_from(store, room, before, _ENTRIES_A_READ), MOST_SEARCHED):
        text = " ".join([entry.text, *(file.name for file in entry.files)]).casefold()
        is_match = all(word in text for word in wanted)
        size += _bytes(entry) if is_match else 0
        if len(found) == limit or searched > _CHARS_SEARCHED or size > _BYTES_A_PAGE:
            break
        found += [entry] if is_match else []
        searched, last = searched + len(text), entry
    return _page(room, found, last, now)


def changes(store: Store, room: Room, after: int, now: float, most: Size | None = None) -> Changes:
    """Returns each changed message once, as it is now. The page ends before a change that is only half visible."""
    versions = range(after + 1, min(room.version, after + _CHANGES_A_PAGE) + 1)
    log = store.rooms.changes(room.id, versions)
    if after + 1 not in log:
        return Changes(room.version, [], is_lost=after != room.version)
    most, wanted, run = most or Size(), set[int](), list[RoomChange]()
    for change in (log[each] for each in takewhile(log.__contains__, versions)):
        if len(wanted.union(change.entries)) > most.entries and run:
            break
        wanted.update(change.entries)
        run.append(change)
    current = store.rooms.entries(room.id, wanted)
    version, entries, has_room_changed, size = after, dict[int, Entry](), False, 0
    for change in run:
        seen = [entry for id_ in change.entries if (entry := _after(change, id_, current.get(id_), now))]
        size += sum(_bytes(entry) for entry in seen if entry.id not in entries)
        if len(seen) < len(change.entries) or (size > most.bytes and version > after):
            break
        entries |= {entry.id: entry for entry in seen}
        version, has_room_changed = change.version, has_room_changed or not change.entry
    return Changes(version, sorted(entries.values(), key=lambda entry: entry.id), has_room_changed)


def mark_read(deployment: Deployment, by: Account, room_id: str, up_to: int) -> None:
    """Moves a read mark, outside the room's version so that readers do not contend. Tells the message's author."""

    def work(transaction: Transaction) -> None:
        store = transaction.store
        room = membership.joined(store, room_id, by)
        mark, reached = store.rooms.read_mark(room.id, by.id), min(up_to, room.last)
        if reached > mark.up_to:
            transaction.also(lambda batch: batch.put_read_mark(mark.replace(up_to=reached)))
            entry = store.rooms.entry(room.id, reached)
            told = [by.id, *([entry.author] if entry and entry.sender == "person" and room.has(entry.author) else [])]
            room_writes.announce(transaction, told, room.id, room.version)

    commit_and_send(deployment, work)


def _back_from(store: Store, room: Room, before: int | None, page: int) -> Iterator[Entry]:
    return store.rooms.back_from(room.id, min(before - 1, room.last) if before else room.last, page)


def _page(room: Room, entries: list[Entry], last_read: Entry | None, now: float) -> EntryPage:
    """Builds a page. It may lack a very recent change, so its version makes the client fetch that one again."""
    version = room.version - (now < room.changed_at + _SETTLED_AFTER_S)
    return EntryPage(version, entries, last_read.id if last_read and last_read.id > 1 else None)


def _after(change: RoomChange, id_: int, stored: Entry | None, now: float) -> Entry | None:
    """Returns a message once it shows the change. One that stays missing was deleted by retention."""
    if now < change.at + _SETTLED_AFTER_S:
        return stored if stored and stored.changed >= change.version else None
    return stored or Entry("threadcrew", id=id_, removed="deleted", changed=change.version)


def _bytes(entry: Entry) -> int:
    """Returns a text's size after two encodings: our JSON, and Lambda's."""
    return len(json.dumps(json.dumps(entry.text)))
