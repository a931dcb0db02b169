"""Writes peers and shared rooms. A shared room's record is deleted once it is empty."""

import secrets
from collections.abc import Sequence

from threadcrew.domain.federation.offers import Page
from threadcrew.domain.federation.peer_messages import MESSAGE_LASTS_S, Body, Disposition, Objection
from threadcrew.domain.federation.peers import Identity, Peer
from threadcrew.domain.federation.shared_rooms import TENDED_EVERY_S, Backlog, Invitations, Mirror, Said, Sharing
from threadcrew.domain.task.task import FinishedStep
from threadcrew.store import keys
from threadcrew.store.table import Delete, Key, Put
from threadcrew.store.writes.base import CLAIMS_LAST_S, MESSAGES_COUNT_S, HasVersion, Writes, encode

# A peer message may wait in its sender's outbox, and then again in the hub's.
_PEER_MESSAGES_SEEN_S = 2 * MESSAGE_LASTS_S + CLAIMS_LAST_S


class PeerWrites(Writes):
    def put_identity(self, identity: Identity) -> None:
        self._replace(keys.IDENTITY, identity)

    def put_peer(self, peer: Peer) -> None:
        self._replace(keys.peer(peer.name), peer)

    def delete_peer(self, peer: Peer) -> None:
        self._writes.append(Delete(keys.peer(peer.name), peer.version))

    def put_page(self, page: Page) -> None:
        """Stores a directory page. An unneeded empty one expires once no older peer message can still arrive."""
        is_needed = page.offers or page.told
        self._replace(keys.page(page.home), page, expires_at=None if is_needed else self._now + _PEER_MESSAGES_SEEN_S)

    def see_peer_message(self, sender: str, message_id: str, objection: Objection | None = None) -> None:
        """Records what became of a peer message. The commit raises `DuplicateWrite` if it was recorded before."""
        disposition, until = encode(Disposition(objection)), self._now + _PEER_MESSAGES_SEEN_S
        self._writes.append(Put(keys.peer_message_seen(sender, message_id), disposition, claim=True, expires_at=until))

    def count_peer_message(self, meter: str) -> None:
        key = keys.request_of_peer(meter, self.stamp(secrets.token_hex(4)))
        self._writes.append(Put(key, b"null", expires_at=self._now + MESSAGES_COUNT_S))

    def put_callers_steps(self, task_id: str, steps: Sequence[FinishedStep]) -> None:
        self._put(keys.callers_steps(task_id), steps)

    def put_call_ending(self, task_id: str, ending: Body) -> None:
        self._put(keys.call_ending(task_id), ending)

    def put_sharing(self, sharing: Sharing) -> None:
        self._keep_if(sharing.parties, keys.sharing(sharing.room), sharing, self._now + TENDED_EVERY_S)

    def put_invitations(self, invitations: Invitations) -> None:
        until = max((each.expires_at for each in invitations.entries), default=self._now) + CLAIMS_LAST_S
        self._replace(keys.invitations(invitations.account), invitations, expires_at=until)

    def put_mirror(self, mirror: Mirror) -> None:
        self._keep_if(mirror.seats, keys.mirror(mirror.home.name, mirror.origin), mirror, mirror.due_at)

    def put_backlog(self, backlog: Backlog) -> None:
        self._keep_if(backlog.errands, keys.backlog(backlog.room, backlog.account), backlog)

    def put_said(self, account: str, peer: str, origin: str, client_id: str, said: Said) -> None:
        self._put_message(keys.said(account, peer, origin, client_id), said)

    def _keep_if(self, contents: object, key: Key, record: HasVersion, due_at: float | None = None) -> None:
        if contents:
            self._replace(key, record, due_at)
        else:
            self._writes.append(Delete(key, record.version))
