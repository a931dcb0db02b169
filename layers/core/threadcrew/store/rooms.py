from collections.abc import Iterable, Iterator, Sequence

import msgspec

from threadcrew.domain.task.task import Task
from threadcrew.domain.webchat.rooms import Entry, ReadMark, Room, RoomChange
from threadcrew.store import keys
from threadcrew.store.reader import Reader


class Rooms(Reader):
    """The web chat's rooms. Messages and changes are numbered without gaps, so they are read by key, not by query."""

    def get(self, room: str) -> Room | None:
        return self._get(keys.room(room), Room)

    def named(self, ids: Iterable[str]) -> Iterator[Room]:
        return self._get_many(list(map(keys.room, set(ids))), Room)

    def of(self, account: str) -> list[Room]:
        """An account's rooms. Its seats are only an index, so each room's own members are checked."""
        seats = self._query(keys.seat(account), str, page=1000)
        return [room for room in self._get_many(list(map(keys.room, seats)), Room) if room.has(account)]

    def entry(self, room: str, number: int) -> Entry | None:
        return self._get(keys.entry(room, number), Entry)

    def entries(self, room: str, numbers: Iterable[int]) -> dict[int, Entry]:
        return {each.id: each for each in self._get_many([keys.entry(room, n) for n in set(numbers)], Entry)}

    def openings(self, rooms: Iterable[Room], count: int) -> dict[str, list[Entry]]:
        """The first messages of each room."""
        wanted = {room.id: [keys.entry(room.id, n + 1) for n in range(min(count, room.last))] for room in rooms}
        bodies = self._table.get_many([key for some in wanted.values() for key in some])
        return {
            room: [msgspec.json.decode(bodies[key], type=Entry) for key in some if key in bodies]
            for room, some in wanted.items()
        }

    def back_from(self, room: str, newest: int, page: int) -> Iterator[Entry]:
        """A room's messages from `newest` backwards, until it reaches those that retention has deleted."""
        for start in range(newest, 0, -page):
            if not (found := self.entries(room, range(start, max(start - page, 0), -1))):
                return
            yield from (found[number] for number in sorted(found, reverse=True))

    def changes(self, room: str, versions: Iterable[int]) -> dict[int, RoomChange]:
        found = self._get_many([keys.room_change(room, version) for version in versions], RoomChange)
        return {change.version: change for change in found}

    def seats(self, account: str, up_to: int) -> int:
        return self._count(keys.seat(account), up_to)

    def sent(self, room: str, name: str) -> int | None:
        """The id of the message that was sent with this idempotency key."""
        return self._get(keys.sent(room, name), int)

    def read_mark(self, room: str, account: str) -> ReadMark:
        return self._get(keys.read_mark(room, account), ReadMark) or ReadMark(room, account)

    def read_marks_in(self, room: str) -> dict[str, int]:
        return {mark.account: mark.up_to for mark in self._query(keys.read_mark(room), ReadMark, page=1000)}

    def read_marks_of(self, account: str, rooms: Iterable[str]) -> dict[str, int]:
        marks = self._get_many([keys.read_mark(room, account) for room in rooms], ReadMark)
        return {mark.room: mark.up_to for mark in marks}

    def entries_that_started(self, tasks: Sequence[Task]) -> dict[str, Entry]:
        """Maps web chat tasks' ids to the messages that started them. Closed rooms' messages are left out."""
        rooms = self._get_many(list({keys.room(task.address.room) for task in tasks}), Room)
        open_ = {room.id for room in rooms if room.closed_at is None}
        asked = (task for task in tasks if task.address.room in open_ and task.has_message)
        places = {keys.entry(task.address.room, int(task.request_id)) for task in asked}
        return {entry.task: entry for entry in self._get_many(list(places), Entry)}
