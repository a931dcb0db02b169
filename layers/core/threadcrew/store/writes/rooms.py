"""Writes conversations, their history, and the web chat's rooms."""

from collections.abc import Sequence

from threadcrew.domain.messages.conversations import Conversation
from threadcrew.domain.messages.lines import Line
from threadcrew.domain.messages.message import Address
from threadcrew.domain.messages.posts import Posted
from threadcrew.domain.messages.summaries import Summary
from threadcrew.domain.messages.tombstones import Copy, Tombstone
from threadcrew.domain.webchat.rooms import CHANGES_LAST_S, Entry, ReadMark, Room, RoomChange
from threadcrew.store import keys
from threadcrew.store.table import Delete, Listing, Put
from threadcrew.store.writes.base import Writes, encode


class RoomWrites(Writes):
    # Conversations and rooms

    def put_conversation(self, conversation: Conversation) -> None:
        self._replace(keys.conversation(conversation.key), conversation)

    def put_line(self, address: Address, line: Line) -> None:
        self._put_message(keys.line(address, line.stamp), line)

    def put_lines(self, address: Address, lines: Sequence[Line]) -> None:
        for line in lines:
            self.put_line(address, line)

    def put_summary(self, summary: Summary) -> Summary:
        listing = Listing(keys.MESSAGES, summary.since or self._now)
        return self._replace(keys.summary(summary.address.conversation), summary, summary.due_at, listing)

    def put_posted(self, address: Address, message_id: str, posted: Posted) -> None:
        self._put_message(keys.posted(address, message_id), posted)

    def put_tombstone(self, tombstone: Tombstone) -> None:
        listing = Listing(keys.TOMBSTONES, tombstone.due_at)
        self._replace(keys.tombstone(tombstone), tombstone, listing=listing)

    def add_copy(self, room: Address, message_id: str, copy: Copy) -> None:
        self._put_message(keys.copy(room, message_id, copy.holder), copy)

    # The web chat's rooms

    def put_room(self, room: Room, entry: Entry | None = None, along: Sequence[Entry] = ()) -> None:
        """Writes one change to a room or its messages. It commits only if the room is unchanged since it was read."""
        entries = [entry] if entry else along
        version = self._replace(keys.room(room.id), room.changed(self._now, entries), room.closed_at).version
        change = encode(RoomChange(version, self._now, entry.id if entry else None, tuple(each.id for each in along)))
        self._writes.append(Put(keys.room_change(room.id, version), change, expires_at=self._now + CHANGES_LAST_S))
        for each in entries:
            listing = Listing(keys.MESSAGES, each.at)
            self._replace(keys.entry(room.id, each.id), each.replace(changed=version), listing=listing)

    def add_sent(self, room: str, name: str, entry: int) -> None:
        self._put_message(keys.sent(room, name), entry, replaces=0)

    def put_seat(self, account: str, room: str) -> None:
        self._put(keys.seat(account, room), room)

    def delete_seat(self, account: str, room: str) -> None:
        self._writes.append(Delete(keys.seat(account, room)))

    def put_read_mark(self, mark: ReadMark) -> None:
        self._replace(keys.read_mark(mark.room, mark.account), mark)
