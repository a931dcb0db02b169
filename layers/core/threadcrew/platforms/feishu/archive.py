"""Reads Feishu's messages from its chats' history. Bots cannot use Feishu's search, and its links name no message."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from threadcrew.domain.messages.message import Address, Message
from threadcrew.domain.messages.readings import Span
from threadcrew.platforms import http
from threadcrew.platforms.archive import Access, Archive, Page, Thread
from threadcrew.platforms.feishu import places, reads
from threadcrew.platforms.feishu.api import Api
from threadcrew.platforms.feishu.messages import FeishuMessage, is_direct


class FeishuArchive(Archive):
    def __init__(self, access: Access) -> None:
        super().__init__(access)
        self._api = Api(access.credentials)
        self._seen: dict[str, FeishuMessage] = {}

    @property
    def us(self) -> str:
        return self._access.app.id

    def rooms(self, own: Address) -> dict[Address, str]:
        """No other group is read: even a public one may hide its history from all but its earlier members."""
        return {} if is_direct(own) else {own: reads.chat(self._get, own.room).name}

    def pages(self, room: Address, span: Span) -> Iterator[Page]:
        """A thread is listed only at its first message, so this reads one page beyond the span.

        Feishu does not say when a thread was last active, so each one may have replies in the span.
        """
        reaches, chat_id = span.until, places.chat_of(self._access.notes, room)
        shared_since = places.shared_since(self._access.notes, room)
        for listed, has_older in reads.in_chat(self._get, chat_id, span.until) if chat_id else ():
            said = [each for each in listed if each.sent_at >= shared_since]
            withheld = listed[len(said) :]
            is_missed = bool(withheld) and (shared_since > span.since or any(each.thread_id for each in withheld))
            has_more = has_older and not withheld
            was_beyond, reaches = reaches < span.since, min([reaches, *(each.sent_at for each in said)])
            roots = (each for each in said if each.thread_id)
            threads = [Thread(room.replace(thread=each.message_id), max(each.sent_at, span.since)) for each in roots]
            yield Page(self._messages(room, said, span), reaches if has_more else 0, threads, has_more, is_missed)
            if was_beyond or withheld:
                return

    def replies(self, thread: Address, span: Span) -> Iterator[Sequence[Message]]:
        known = self._seen.get(thread.thread)
        for root in [known] if known else reads.message(self._get, thread.thread)[:1]:
            for said, _ in reads.replies_to(self._get, root):
                yield self._messages(thread, said, span)
                if any(each.sent_at < span.since for each in said):
                    return

    def message(self, place: Address, message_id: str) -> Message | None:
        found = reads.message(self._get, message_id)
        if not (found and found[0].is_said and found[0].chat_id == places.chat_of(self._access.notes, place)):
            return None
        said = found[0].within(place) if place.thread else found[0]
        return said.as_message(said.conversation(place), self._access.app, found[1:])

    def link(self, message: Message) -> str:
        link = said.message_app_link if (said := self._seen.get(message.id)) else None
        return link if isinstance(link, str) and link.startswith("https://") else ""

    def _messages(self, room: Address, said: list[FeishuMessage], span: Span) -> list[Message]:
        """Convert a page of history. A message that has replies is placed in the thread that it begins."""
        self._seen |= {each.message_id: each for each in said}
        inside = reads.inside_forwards(self._get, [each for each in said if span.has(each.sent_at)])
        threads = ((each, each.thread_root or (each.message_id if each.thread_id else "")) for each in said)
        return [
            each.as_message(room.replace(thread=thread), self._access.app, inside.get(each.message_id, ()))
            for each, thread in threads
            if each.is_said
        ]

    def _get(self, path: str, query: Mapping[str, object]) -> http.Response:
        return self._access.budget.spend(partial(self._api.get, path, query))


connect = FeishuArchive
