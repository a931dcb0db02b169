"""Turns an archive's messages into what a bot may be shown of them."""

from collections.abc import Iterable, Mapping, Sequence

from threadcrew.domain.messages import mentions
from threadcrew.domain.messages.lines import Line
from threadcrew.domain.messages.message import Address, Author, Mention, Message
from threadcrew.domain.messages.posts import Posted
from threadcrew.domain.messages.readings import Excerpt, Passage
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task.task import Task
from threadcrew.domain.text.redaction import redact_platform_tokens
from threadcrew.platforms import http
from threadcrew.platforms.archive import Archive
from threadcrew.platforms.contract import Lookups
from threadcrew.platforms.name_search import MOST_FOR_A_HISTORY, NameSearch
from threadcrew.prompts.history import words_of
from threadcrew.prompts.truncation import cut
from threadcrew.store import Store

_LONGEST_MESSAGE = 4_000
_FENCE_AND_LINK_CHARS = 170


class Excerpts:
    def __init__(self, store: Store, task: Task, archive: Archive, lookups: Lookups) -> None:
        self._store, self._task, self._archive, self._lookups = store, task, archive, lookups
        self._longest = _LONGEST_MESSAGE
        self._has_blanks = False

    def shown(self, listed: Iterable[Message]) -> list[Message]:
        """Leaves out our notices, the request, and what waits behind it. A post of ours becomes its bot's answer."""
        distinct = {(each.address.room, each.key): each for each in listed}.values()
        messages = [each for each in distinct if not self._is_for_later(each)]
        us = self._archive.us if messages else ""
        ours = {(each.address, each.id) for each in messages if us and each.author.id == us}
        shared = {(each.address, quote.message_id) for each in messages for quote in each.quotations}
        posted = self._store.conversations.all_posted(place for place in ours | shared if place[1])
        self._has_blanks |= any(Line.of(each).is_deleted for each in messages if (each.address, each.id) not in ours)
        said = (
            _as_answer(each, posted.get((each.address, each.id)))
            if (each.address, each.id) in ours
            else _without_notices(each, posted)
            for each in messages
        )
        return [each.with_texts(redact_platform_tokens) for each in said if not Line.of(each).is_deleted]

    def fitting(self, messages: Sequence[Message], most_chars: int, each: int = _LONGEST_MESSAGE) -> list[Message]:
        """Returns the leading messages that fit, if none may take more than `each`. The first always does."""
        self._longest = each
        for count, message in enumerate(messages):
            most_chars -= min(len(words_of(Line.of(message))), each) + _FENCE_AND_LINK_CHARS
            if most_chars < 0 and count:
                return list(messages[:count])
        return list(messages)

    def grouped(
        self, messages: Iterable[Message], rooms: Mapping[Address, str], titles: Mapping[Address, str]
    ) -> tuple[tuple[Excerpt, ...], list[Phrase]]:
        """Returns the messages by conversation, with names and links, and what was lost on the way."""
        conversations, gaps = dict[Address, list[Passage]](), list[Phrase]()
        for message in self._named(sorted(set(messages), key=lambda each: (each.sent_at, each.order))):
            line = Line.of(message)
            if len(words := words_of(line)) > self._longest:
                line, gaps = Line(line.speaker, cut(words, self._longest), sent_at=line.sent_at), [phrase("room.cut")]
            conversations.setdefault(message.address, []).append(Passage(line, self._archive.link(message)))
        names = {room.room: name for room, name in rooms.items() if room.room != self._task.address.room}
        excerpts = (
            Excerpt(tuple(passages), names.get(address.room, ""), bool(address.thread), titles.get(address, ""))
            for address, passages in conversations.items()
        )
        return tuple(excerpts), gaps + [phrase("room.blanks")] * self._has_blanks

    def _is_for_later(self, message: Message) -> bool:
        task = self._task
        is_request = message.address.room == task.address.room and task.was_asked_by(message.id)
        return is_request or (message.address == task.address and message.sent_at > task.created_at)

    def _named(self, messages: list[Message]) -> list[Message]:
        """A name is looked up as for the conversation that asked, so a private channel's stays unknown."""
        authors = [Mention("person", each.author.id) for each in messages if _lacks_name(each.author)]
        wanted = (*authors, *(mention for each in messages for mention in each.mentions))
        found = NameSearch(self._lookups, self._task.address, wanted, http.USUAL_S / 2, MOST_FOR_A_HISTORY).found()
        names = (found.get(Mention("person", each.author.id).token) or each.author.name for each in messages)
        return [
            mentions.named(each.replace(author=each.author.replace(name=name)), found)
            for each, name in zip(messages, names, strict=True)
        ]


def _lacks_name(author: Author) -> bool:
    return bool(author.id) and author.name == author.id and not author.is_app


def _as_answer(message: Message, posted: Posted | None) -> Message:
    """Takes the words from our record, since the post also has our notes. A notice is left with none."""
    if not (posted and posted.bot):
        return message.without_content()
    text = posted.text if posted.words is None else posted.words
    return message.without_content().replace(author=Author("", posted.bot), text=text, attachments=message.attachments)


def _without_notices(message: Message, posted: Mapping[tuple[Address, str], Posted]) -> Message:
    records = ((quote, posted.get((message.address, quote.message_id))) for quote in message.quotations)
    kept = tuple(quote for quote, record in records if quote.is_forward and (record is None or record.bot))
    return message.replace(quote=None, forwards=kept)
