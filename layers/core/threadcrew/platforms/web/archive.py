"""The web chat's messages, from its own records."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from threadcrew.domain.messages.message import Address, Author, Message
from threadcrew.domain.messages.readings import Span
from threadcrew.domain.webchat.rooms import Entry, with_home
from threadcrew.platforms.archive import Archive, Page, Target, in_pages
from threadcrew.platforms.web import MANIFEST, inbound

_READ_AT_ONCE = 100


class WebArchive(Archive):
    def pages(self, room: Address, span: Span) -> Iterator[Page]:
        rooms = self._access.store.rooms

        def time_of(number: int) -> float:
            return entry.at if (entry := rooms.entry(room.room, number)) else 0

        newest = bisect_left(range(1, self._last(room) + 1), span.until, key=time_of)
        for entries in in_pages(rooms.back_from(room.room, newest, _READ_AT_ONCE)):
            yield Page(self._said(room.room, entries), entries[-1].at)
            if entries[-1].at < span.since:
                return
        yield Page((), 0)

    def locate(self, link: str) -> Target | None:
        found = re.fullmatch(MANIFEST.message_links, link)
        if not (found and link.startswith(f"{self._access.url}/#/")):
            return None
        entry = self._access.store.rooms.entry(found["room"], int(found["id"]))
        return Target(inbound.address(found["room"], entry.thread), str(entry.id)) if entry else None

    def linked(self, target: Target) -> Iterator[Sequence[Message]]:
        rooms, (address, id_) = self._access.store.rooms, target
        yield self._said(address.room, rooms.entries(address.room, [int(id_)]).values())
        if address.thread:
            for entries in in_pages(rooms.back_from(address.room, self._last(address), _READ_AT_ONCE)):
                yield self._said(address.room, (each for each in entries if each.thread == address.thread))

    def link(self, message: Message) -> str:
        return f"{self._access.url}/#/rooms/{message.address.room}/{message.id}"

    def _last(self, address: Address) -> int:
        return room.last if (room := self._access.store.rooms.get(address.room)) else 0

    def _said(self, room: str, entries: Iterable[Entry]) -> list[Message]:
        """Only what a guest may see too, and none of our notices."""
        seen = (each.as_guests_see_it for each in entries if each.is_for_guests and each.sender != "threadcrew")
        said = [each for each in seen if each.card != "delivery" and not (each.removed or each.is_growing)]
        people = {each.author for each in said if each.sender == "person" and not each.name}
        names = {id_: account.name for id_ in people if (account := self._access.store.accounts.get(id_))}
        return [_message(room, each, names.get(each.author, "") if each.sender == "person" else "") for each in said]


def _message(room: str, entry: Entry, name: str) -> Message:
    author, where = Author("", with_home(name or entry.name or entry.author, entry.author)), inbound.address(room)
    said = Message(str(entry.id), str(entry.id), where, author, entry.text, entry.at, inbound.order(entry.id))
    files = tuple(file.as_attachment for file in entry.files)
    return said.replace(address=where.replace(thread=entry.thread), attachments=files)


connect = WebArchive
