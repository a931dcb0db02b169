"""The transactional outbox: writes the posts and peer messages that are sent after the commit."""

import secrets
from typing import TypeVar

from threadcrew.domain.federation.peer_messages import PeerMessage, Send
from threadcrew.domain.messages.posts import Post
from threadcrew.domain.task.effects import Elsewhere, FlushOutbox, FlushPeerOutbox
from threadcrew.store import keys
from threadcrew.store.table import Delete, Key
from threadcrew.store.writes.base import Writes

Outgoing = TypeVar("Outgoing", bound=Post | PeerMessage)


class OutboxWrites(Writes):
    def send(self, what: Send | Elsewhere) -> FlushPeerOutbox | FlushOutbox:
        """Enqueues a peer message, or a post that belongs to no task."""
        id_ = self.stamp(secrets.token_hex(8))
        if isinstance(what, Send):
            return self.enqueue(PeerMessage.of(what, id_, self._now))
        return self.enqueue(Post(id_, "", what.address, "", what.content, created_at=self._now))

    def enqueue(self, outgoing: Post | PeerMessage) -> FlushPeerOutbox | FlushOutbox:
        """Adds to the outbox, and returns the signal to send after the commit."""
        self.put_outgoing(outgoing)
        if isinstance(outgoing, PeerMessage):
            return FlushPeerOutbox(outgoing.to, outgoing.id)
        return FlushOutbox(outgoing.address.conversation)

    def put_outgoing(self, outgoing: Outgoing) -> Outgoing:
        return self._replace(_key_of(outgoing), outgoing, outgoing.due_at)

    def delete_outgoing(self, outgoing: Post | PeerMessage) -> None:
        self._writes.append(Delete(_key_of(outgoing), outgoing.version))


def _key_of(outgoing: Post | PeerMessage) -> Key:
    """Posts and peer messages have separate partitions, because the model function may write only posts."""
    if isinstance(outgoing, PeerMessage):
        return keys.peer_message(outgoing.to, outgoing.id)
    return keys.post(outgoing.address.conversation, outgoing.id)
