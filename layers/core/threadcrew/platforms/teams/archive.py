"""Only Microsoft Graph reads a conversation's history, so the archive has the messages that reached us."""

from collections.abc import Iterator, Sequence

from threadcrew.domain.messages.message import Message
from threadcrew.platforms.archive import Target
from threadcrew.platforms.stored_archive import StoredArchive
from threadcrew.platforms.teams import links


class TeamsArchive(StoredArchive):
    def locate(self, link: str) -> Target | None:
        found = links.locate(link, self._access.installation.id)
        return Target(*found) if found else None

    def linked(self, target: Target) -> Iterator[Sequence[Message]]:
        """A link into a channel gives the whole thread, and one into a chat only its message."""
        return super().linked(Target(target.address) if target.address.thread else target)

    def link(self, message: Message) -> str:
        return links.link(message)


connect = TeamsArchive
