"""Posts and letters on their way out."""

import secrets
from typing import TypeVar

from threadcrew.domain.federation.peer_messages import PeerMessage, Send
from threadcrew.domain.messages.posts import Post
from threadcrew.domain.task.effects import Elsewhere, FlushOutbox, FlushPeerOutbox
from threadcrew.store import keys
from threadcrew.store.table import Delete, Key
from threadcrew.store.writes.base import Writes

Leaving = TypeVar("Leaving", bound=Post | PeerMessage)


class OutboxWrites(Writes):
    def send(self, what: Send | Elsewhere) -> FlushPeerOutbox | FlushOutbox:
        """A letter, or a post of no task's."""
        id_ = self.stamp(secrets.token_hex(8))
        if isinstance(what, Send):
            return self.enqueue(PeerMessage.of(what, id_, self._now))
        return self.enqueue(Post(id_, "", what.address, "", what.content, created_at=self._now))

    def enqueue(self, outgoing: Post | PeerMessage) -> FlushPeerOutbox | FlushOutbox:
        """Returns the signal to send after the commit."""
        self.put_outgoing(outgoing)
        return (
            FlushPeerOutbox(outgoing.to, outgoing.id)
            if isinstance(outgoing, PeerMessage)
            else FlushOutbox(outgoing.address.conversation)
        )

    def put_outgoing(self, outgoing: Leaving) -> Leaving:
        return self._replace(_key_of(outgoing), outgoing, outgoing.due_at)

    def delete_outgoing(self, outgoing: Post | PeerMessage) -> None:
        self._writes.append(Delete(_key_of(outgoing), outgoing.version))


def _key_of(outgoing: Post | PeerMessage) -> Key:
    """The two kinds have partitions of their own, because the model function may write posts and no letter."""
    if isinstance(outgoing, PeerMessage):
        return keys.letter(outgoing.to, outgoing.id)
    return keys.post(outgoing.address.conversation, outgoing.id)
