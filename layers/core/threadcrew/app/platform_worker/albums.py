from collections.abc import Callable, Iterable

from threadcrew.deployment import Deployment
from threadcrew.domain.messages.inbound import InboundMessage
from threadcrew.domain.task.effects import Signal
from threadcrew.domain.task.task import task_id
from threadcrew.intake import bursts, reception
from threadcrew.store import DuplicateWrite
from threadcrew.tasks.commits import commit
from threadcrew.tasks.transaction import Transaction


def assemble(
    deployment: Deployment, album_id: str, sleep: Callable[[float], None], send: Callable[[Iterable[Signal]], None]
) -> None:
    """Waits until no more of an album comes, and receives it as one message."""

    def work(transaction: Transaction) -> float:
        album = transaction.store.files.album(album_id)
        if not album.parts:
            return 0
        if (wait_s := bursts.held_until(album.parts[0], album.last_at) - transaction.now) > 0:
            return wait_s
        transaction.also(lambda batch: batch.put_album(album.emptied()))
        incoming = InboundMessage(album.as_message(), album.addressed, for_another=True, is_complete=True)
        reception.decide(transaction, incoming)
        return 0

    while True:
        try:
            wait_s, signals = commit(deployment, work)
        except DuplicateWrite:  # by a twin of this call, or as a stranger's message before the chat was linked
            return _close(deployment, album_id)
        if not wait_s:
            return send(signals)
        sleep(wait_s)


def _close(deployment: Deployment, album_id: str) -> None:
    def work(transaction: Transaction) -> None:
        album = transaction.store.files.album(album_id)
        if album.parts and transaction.store.tasks.get(task_id(album.as_message())):
            transaction.also(lambda batch: batch.put_album(album.emptied()))

    commit(deployment, work)
