from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import msgspec

from threadcrew.domain.federation.peer_messages import Disposition, PeerMessage
from threadcrew.domain.federation.peers import Identity, Peer
from threadcrew.domain.task.task import FinishedStep
from threadcrew.store import keys
from threadcrew.store.reader import Reader

if TYPE_CHECKING:
    from threadcrew.domain.federation.call_messages import Ending


class Peers(Reader):
    def identity(self) -> Identity | None:
        return self._get(keys.IDENTITY, Identity)

    def get(self, name: str) -> Peer | None:
        """The peer with this name, even if it has been removed."""
        return self._get(keys.peer(name), Peer)

    def present(self, name: str) -> Peer | None:
        peer = self.get(name)
        return peer if peer and not peer.removed_by else None

    def is_present(self, name: str, first_key: str) -> bool:
        peer = self.present(name)
        return peer is not None and peer.first_key == first_key

    def all(self) -> list[Peer]:
        return list(self._query(keys.peer(), Peer))

    def outgoing(self, to: str, message_id: str) -> PeerMessage | None:
        return self._get(keys.letter(to, message_id), PeerMessage)

    def outbox(self, to: str) -> Iterator[PeerMessage]:
        """The peer messages that wait to be sent to a peer, oldest first."""
        return self._query(keys.letter(to), PeerMessage, page=25)

    def waiting(self, to: str, up_to: int) -> tuple[int, PeerMessage | None]:
        """How many peer messages wait for a peer, and the oldest. Only that one's body is fetched."""
        count = sum(1 for _ in islice(self._table.keys(keys.letter(to).partition), up_to))
        return count, next(self._query(keys.letter(to), PeerMessage, page=1), None)

    def disposition(self, sender: str, message_id: str) -> Disposition | None:
        return self._get(keys.peer_message_seen(sender, message_id), Disposition)

    def requests(self, meter: str, since: float, up_to: int) -> int:
        return self._count(keys.request_of_peer(meter), up_to, after=keys.sortable(since))

    def callers_steps(self, task_id: str) -> list[FinishedStep]:
        return self._get(keys.callers_steps(task_id), list[FinishedStep]) or []

    def call_ending(self, task_id: str) -> "Ending | None":
        # Imported here to keep its patterns out of the ingress's cold start.
        from threadcrew.domain.federation.call_messages import Ending

        body = self._table.get(keys.call_ending(task_id))
        return None if body is None else msgspec.json.decode(body, type=Ending)
