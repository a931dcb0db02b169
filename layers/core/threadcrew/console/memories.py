"""Lists and edits a bot's memories for an owner. Audit events have a memory's id and room, never its text."""

import base64
import hashlib
from collections.abc import Callable, Collection
from itertools import count, islice
from typing import NamedTuple

from threadcrew.console import bots, installations, known_ids
from threadcrew.console.pagination import MOST_READ, Page, cursor_of, no_such_cursor
from threadcrew.console.people import is_named
from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit
from threadcrew.domain.bots.bot import MAX_MEMORIES, Memory
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.denials import Denial
from threadcrew.domain.people.accounts import Account
from threadcrew.store import Store
from threadcrew.tasks.commits import commit
from threadcrew.tasks.transaction import Transaction


class MemoryKey(NamedTuple):
    bot: str
    """The bot's name."""
    room: str
    id: str


def search(
    store: Store, bot: str, room: str | None, people: Collection[str] | None, cursor: str | None, limit: int
) -> Page[Memory]:
    """A page of a bot's memories, grouped by room, with the shared ones first."""
    items: list[Memory] = []
    for read, memory in enumerate(store.memories.after(bots.card_of(store, bot).id, room, _place(cursor)), 1):
        if len(items) == limit:
            return Page(items, cursor_of(items[-1].room, items[-1].id))
        if people is None or any(is_named(memory.person, each) for each in people):
            items.append(memory)
        if read == MOST_READ:
            return Page(items, cursor_of(memory.room, memory.id))
    return Page(items, None)


def add(deployment: Deployment, by: Account, bot: str, room: str, person: str, text: str) -> Memory:
    """Adds a memory. If the room already has one with this text and person, that one is returned instead."""

    def work(transaction: Transaction) -> Memory:
        card = bots.card_of(transaction.store, bot)
        known_ids.check_people(deployment, filter(None, [person]), "person")
        if room:
            _check_room(deployment, room)
        memory, is_new = _find_or_add(transaction, Memory(card.id, "", text, room, person, transaction.now))
        if is_new:
            _note(transaction, "memory_added", by, card, memory)
        return memory

    return commit(deployment, work)[0]


def edit(deployment: Deployment, by: Account, key: MemoryKey, text: str) -> Memory:
    def rewrite(transaction: Transaction, memory: Memory) -> Memory:
        transaction.also(lambda batch: batch.put_memory(memory.replace(text=text)))
        return memory.replace(text=text)

    return _act(deployment, by, key, "memory_edited", rewrite)


def share(deployment: Deployment, by: Account, key: MemoryKey) -> Memory:
    """Moves a memory to all rooms. A memory about a person is still read only for that person."""

    def move(transaction: Transaction, memory: Memory) -> Memory:
        if not memory.room:
            raise Denial("conflict", "shared_already", "All rooms have that memory already.")
        shared, _ = _find_or_add(transaction, memory.replace(room="", follows=False))
        transaction.also(lambda batch: batch.delete_memory(memory))
        return shared

    return _act(deployment, by, key, "memory_shared", move)


def delete(deployment: Deployment, by: Account, key: MemoryKey) -> None:
    def drop(transaction: Transaction, memory: Memory) -> Memory:
        transaction.also(lambda batch: batch.delete_memory(memory))
        return memory

    _act(deployment, by, key, "memory_deleted", drop)


def _act(
    deployment: Deployment, by: Account, key: MemoryKey, event: str, action: Callable[[Transaction, Memory], Memory]
) -> Memory:
    def work(transaction: Transaction) -> Memory:
        card = bots.card_of(transaction.store, key.bot)
        if (memory := transaction.store.memories.get(card.id, key.room, key.id)) is None:
            raise Denial("missing", "no_such_memory", "That memory is no longer there.")
        _note(transaction, event, by, card, memory)
        return action(transaction, memory)

    return commit(deployment, work)[0]


def _note(transaction: Transaction, event: str, by: Account, card: Card, memory: Memory) -> None:
    transaction.note(f"bot:{card.id}", Audit(event, by.id, card.name, reason=f"{memory.id} {memory.room}".strip()))


def _check_room(deployment: Deployment, key: str) -> None:
    platform, installation, room, *_ = key.split(":")
    try:
        installations.live(deployment, f"{platform}:{installation}")
    except Denial as denial:
        denial.field = "room"
        raise
    known_ids.check_rooms(deployment, [room], "room", f"{platform}:{installation}")


def _find_or_add(transaction: Transaction, wanted: Memory) -> tuple[Memory, bool]:
    """Returns the memory, and whether it is new. Its id is a hash of its text, so concurrent requests store one."""
    there = list(islice(transaction.store.memories.of(wanted.bot, wanted.room), MAX_MEMORIES))
    if same := next((each for each in there if (each.text, each.person) == (wanted.text, wanted.person)), None):
        return same, False
    if len(there) == MAX_MEMORIES:
        message = f"A bot keeps at most {MAX_MEMORIES} memories for one room, and as many for all. Delete one first."
        raise Denial("conflict", "too_many_memories", message)
    ids = (hashlib.sha256(f"{salt} {wanted.person} {wanted.text}".encode()).hexdigest()[:8] for salt in count())
    taken = {each.id for each in there}  # a memory keeps its id when it is reworded
    memory = wanted.replace(id=next(id_ for id_ in ids if id_ not in taken))
    transaction.also(lambda batch: batch.put_memory(memory))
    return memory, True


def _place(cursor: str | None) -> tuple[str, str] | None:
    if not cursor:
        return None
    try:
        room, id_ = base64.urlsafe_b64decode(cursor + "==").decode().split(" ")
    except ValueError:
        raise no_such_cursor() from None
    return room, id_
