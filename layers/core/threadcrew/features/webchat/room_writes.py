from collections.abc import Iterable, Sequence

from threadcrew.domain.task.effects import Announce
from threadcrew.domain.webchat.rooms import Entry, Room
from threadcrew.platforms.web import timeline
from threadcrew.tasks.transaction import Transaction


def write(
    transaction: Transaction,
    room: Room,
    entry: Entry | None = None,
    *,
    along: Sequence[Entry] = (),
    also_tell: Iterable[str] = (),
) -> None:
    change = timeline.write(transaction.store, room, transaction.now, entry, also=also_tell)
    transaction.also(lambda batch: batch.put_room(change.room, entry, along))
    for peer_message in change.peer_messages:
        transaction.send(peer_message)
    for signal in change.announcements:
        transaction.signal(signal)


def announce(transaction: Transaction, accounts: Iterable[str], room_id: str = "", version: int = 0) -> None:
    if connections := transaction.store.accounts.connections(accounts, transaction.now):
        transaction.signal(Announce(connections, room_id, version))
