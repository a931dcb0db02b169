"""Finds and erases what the bots remember of one person, for the chat's commands and for the web chat's settings."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor

from threadcrew.domain.audit import Audit
from threadcrew.domain.bots.bot import EVERY_BOT, Memory
from threadcrew.domain.federation.calls import PEER
from threadcrew.domain.messages.message import Address
from threadcrew.platforms import circle_of, platform_at
from threadcrew.store import Store
from threadcrew.tasks.transaction import Transaction

_READERS = 8
_IN_ONE_BATCH = 50  # each memory is two items


def room_of(place: Address, *, is_public: bool = False) -> str:
    """The key of the room that a new memory about a person belongs to. A thread that may be private has its own."""
    return circle_of(place) if platform_at(place).has_private_threads and not is_public else place.room_key


def about(store: Store, identities: Collection[str]) -> list[Memory]:
    """Every memory about the person who has these identities, newest first.

    The bots' own memories are searched too, since shared ones and those of earlier releases have no copy with a person.
    """
    ids = {identity.partition(":")[2] for identity in identities}

    def of_bot(bot_id: str) -> list[Memory]:
        return [each for each in store.memories.of(bot_id) if each.person in ids and each.platform != PEER]

    found = [memory for identity in identities for memory in store.memories.about(identity)]
    bots = [card.id for card in store.bots.cards_with_concierge()]
    with ThreadPoolExecutor(_READERS) as pool:
        found += (memory for some in pool.map(of_bot, bots) for memory in some)
    return sorted(dict.fromkeys(found), key=lambda memory: -memory.at)


def bot_names(store: Store, memories: Sequence[Memory]) -> dict[str, str]:
    """The names of the memories' bots, by id. The id of a bot without a card is its name, and `EVERY_BOT` has none."""
    names = {card.id: card.name for card in store.bots.cards()} | {EVERY_BOT: ""}
    return {memory.bot: names.get(memory.bot, memory.bot) for memory in memories}


def erase(transaction: Transaction, identity: str, memories: Sequence[Memory]) -> None:
    """Deletes memories at once, since they may not fit one transaction. Only the audit event waits for the commit."""
    for start in range(0, len(memories), _IN_ONE_BATCH):
        batch = transaction.store.batch(transaction.now)
        for memory in memories[start : start + _IN_ONE_BATCH]:
            batch.delete_memory(memory)
        batch.commit()
    transaction.note(identity, Audit("memories_erased", identity.partition(":")[2], reason=str(len(memories))))
