"""Holds back from an import what would cause a post, because the old stack may have sent it since the export.

That means unsent posts, and messages and events that are not tasks yet.
Web chat posts are imported, since each stack has its own.
"""

import hashlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from threadcrew.deployment import Deployment
from threadcrew.domain.messages.message import Address
from threadcrew.domain.messages.posts import Answer, Notice
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task.effects import Elsewhere
from threadcrew.platforms import PLATFORMS
from threadcrew.store import archive
from threadcrew.store.archive import Archive, Item
from threadcrew.tasks.commits import commit_and_send
from threadcrew.tasks.transaction import Transaction


class HeldBack:
    """The held-back items of one export. Markers in the target keep a second import from sending anything twice."""

    def __init__(self, target: Archive, path: Path, items: Iterable[Item]) -> None:
        self._target = target
        self._items = list(filter(is_held_back, items))
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        self._released, self._told = (archive.marker(f"import:{digest}:{done}") for done in ("released", "told"))

    def release(self) -> list[bool]:
        """Adds the items. Returns False for each that the target has, or has already sent."""
        if not self._is_pending(self._released):
            return [False] * len(self._items)
        added = self._target.add(self._items)
        self._target.add([self._released])
        return added

    def tell_conversations(self, deployment: Deployment) -> None:
        if self._is_pending(self._released) and self._is_pending(self._told):
            for address in self.conversations():
                commit_and_send(deployment, partial(_tell, address))
            self._target.add([self._told])

    def conversations(self) -> list[Address]:
        """The conversations in which somebody may still be waiting for an answer."""
        items = self._items if self._is_pending(self._released) else []
        return list(dict.fromkeys(address for item in items for address in _awaited_in(item)))

    def _is_pending(self, marker: Item) -> bool:
        return bool(self._items) and self._target.get(archive.key_of(marker)) is None


def is_held_back(item: Item) -> bool:
    if post := archive.post_of(item):
        return not PLATFORMS[post.address.platform].own_app
    return bool(_awaited_in(item) or archive.due_event_of(item))


def _awaited_in(item: Item) -> list[Address]:
    if post := archive.post_of(item):
        return [post.address] if isinstance(post.content, Answer | Notice) else []
    if album := archive.album_of(item):
        return [part.address for part in album.parts if album.addressed]
    queue = archive.deferred_of(item)
    return [each.message.address for each in queue.messages] if queue else []


def _tell(address: Address, transaction: Transaction) -> None:
    if transaction.installation(address):
        transaction.send(Elsewhere(address, Notice(phrase("task.held_back"))))
