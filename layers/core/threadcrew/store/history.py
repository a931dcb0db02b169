"""A conversation's lines and its summary, and what is recorded of deleted messages."""

from collections.abc import Iterable, Iterator
from itertools import islice, takewhile

from threadcrew.domain.messages.lines import PAGE_OF_LINES, Line
from threadcrew.domain.messages.message import Address
from threadcrew.domain.messages.summaries import Summary
from threadcrew.domain.messages.tombstones import Copy, Tombstone
from threadcrew.store import keys
from threadcrew.store.reader import END_OF_TIME, Reader

_CLOCK_SKEWS_S = (1, 60)
_LINES_SEARCHED = 500
_PAGE = 250
_MOST_LISTED = 20_000


class Histories(Reader):
    """Reads conversations' history. The results include lines that are marked as deleted."""

    def newest_first(self, address: Address, until: str = "") -> Iterator[Line]:
        return self._query(keys.line(address), Line, before=until, newest_first=True, page=_PAGE)

    def oldest_first(self, address: Address, after: str = "") -> Iterator[Line]:
        return self._query(keys.line(address), Line, after=after, page=50)

    def since(self, address: Address, sent_at: float) -> Iterator[Line]:
        """The lines from shortly before a message was sent, oldest first. The margin allows for clock skew."""
        return self.oldest_first(address, keys.sortable(max(sent_at - max(_CLOCK_SKEWS_S), 0)))

    def stored_since(self, address: Address, moment: float) -> Iterator[Line]:
        """The lines from shortly before a time, newest first."""
        return takewhile(lambda line: line.stored_at >= moment - max(_CLOCK_SKEWS_S), self.newest_first(address))

    def threads_of(self, room: Address, since: float) -> tuple[list[str], bool]:
        """A room's threads with a line since then, the latest first, and whether the search for them was cut short."""
        listed = list(islice(self._table.listed(keys.MESSAGES, since, END_OF_TIME), _MOST_LISTED))
        prefix = keys.line(room.replace(thread="")).partition
        threads = (key.partition.removeprefix(prefix) for key in listed if key.partition.startswith(prefix))
        return list(filter(None, dict.fromkeys(threads))), len(listed) == _MOST_LISTED

    def recent(self, address: Address) -> list[Line]:
        newest = self._query(keys.line(address), Line, newest_first=True, page=PAGE_OF_LINES)
        return list(islice(newest, PAGE_OF_LINES))

    def line(self, address: Address, stamp: str) -> Line | None:
        return self._get(keys.line(address, stamp), Line)

    def lines(self, address: Address, stamps: Iterable[str]) -> list[Line]:
        return list(self._get_many([keys.line(address, stamp) for stamp in stamps], Line))

    def line_of(self, address: Address, message_id: str, sent_at: float) -> Line | None:
        """Finds a message's line by searching forward from when it was sent, since a line is stored soon after that."""
        starts = (keys.sortable(max(sent_at - skew_s, 0)) for skew_s in _CLOCK_SKEWS_S)
        later = (islice(self.oldest_first(address, at), _LINES_SEARCHED) for at in starts)
        return next((line for lines in later for line in lines if line.id == message_id), None)

    def summary(self, address: Address) -> Summary:
        return self.summary_of(address.conversation) or Summary(address)

    def summary_of(self, conversation: str) -> Summary | None:
        return self._get(keys.summary(conversation), Summary)

    def tombstone(self, like: Tombstone) -> Tombstone | None:
        return self._get(keys.tombstone(like), Tombstone)

    def tombstones_due(self, now: float) -> Iterator[Tombstone]:
        listed = self._listed(keys.TOMBSTONES, Tombstone, lambda tombstone: tombstone.due_at, 0, now)
        return (tombstone for tombstone in listed if tombstone.due_at <= now)

    def copies(self, room: Address, message_id: str) -> list[Copy]:
        return list(self._query(keys.copy(room, message_id), Copy))
