"""Reads and searches rooms, and follows links, for one task. Nothing is read before its gate has allowed it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from math import ceil

from threadcrew.app.platform_worker.audiences import Gate
from threadcrew.app.platform_worker.excerpts import Excerpts
from threadcrew.deployment import Deployment
from threadcrew.domain.messages.message import Address, Message
from threadcrew.domain.messages.readings import Reading, Span
from threadcrew.domain.people.installations import Installation
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task.task import Task
from threadcrew.domain.text import search_index
from threadcrew.log import log
from threadcrew.platforms import PLATFORMS, open_archive
from threadcrew.platforms.archive import Access, CallBudget, OutOfCalls, Thread
from threadcrew.platforms.contract import RateLimited, Refused, Unauthorized

_CALLS = 45
"""Slack answers about 50 calls of each method in a minute."""
_MOST_PAGES, _PAGES_OF_ANOTHER_ROOM, _PAGES_OF_A_THREAD = 8, 2, 4
_MOST_THREADS, _MOST_ROOMS, _HITS = 25, 8, 12


class Reader:
    """Serves one call: it keeps that call's budget, and what it could not cover."""

    def __init__(self, deployment: Deployment, installation: Installation, task: Task, within_s: float) -> None:
        app, lookups = deployment.app(installation.app), deployment.lookups(installation)
        assert app, "an installation belongs to an app"
        self._task, self._own, self._platform = task, task.address.replace(thread=""), PLATFORMS[installation.platform]
        self._budget = CallBudget(_CALLS, within_s, deployment.clock, deployment.sleep)
        credentials = deployment.credentials(installation.app, installation)
        access = Access(installation, app, credentials, deployment.store, self._budget, deployment.settings.url)
        self._archive, self._gate = open_archive(access), Gate(deployment, task, lookups)
        self._excerpts = Excerpts(deployment.store, task, self._archive, lookups)
        self._gaps: list[Phrase] = []
        self._threads: dict[Address, Thread] = {}
        self._names: dict[Address, str] = {}
        self._stopped_at = 0.0

    def room(self, name: str, span: Span, most_chars: int) -> Reading:
        """Returns a room's newest messages in the span, with their threads. A link in place of a name is followed."""
        if self._platform.message_links and re.fullmatch(self._platform.message_links, name):
            return self.link(name, most_chars)
        listed: list[Message] = []
        with self._noting_failure():
            if room := self._room_named(name):
                listed = self._listed(room, span, _MOST_PAGES)
        covered = span.replace(since=max(span.since, self._stopped_at))
        said = self._excerpts.shown([*listed, *self._replies(covered, ())])
        kept = self._excerpts.fitting(newest := _newest_first(said, covered), most_chars)
        if len(kept) < len(newest):
            self._stopped_at = kept[-1].sent_at
        threads = {each.address for each in kept}
        firsts = [each for each in said if each.address in threads and each.id == each.address.thread]
        return self._reading([*kept, *self._excerpts.fitting(firsts, most_chars // 4)])

    def search(self, words: str, name: str, span: Span, most_chars: int) -> Reading:
        """Returns the best matches, each with the messages that follow it, which may hold the decision."""
        listed: list[Message] = []
        with self._noting_failure():
            for room in filter(None, [self._room_named(name)]):
                listed += self._listed(room, span, _MOST_PAGES)
            for room in () if name else self._other_rooms():
                listed += self._listed(room, span, _PAGES_OF_ANOTHER_ROOM, is_main=False)
        likely = [each.address for each in _best(listed, words, _MOST_THREADS)]
        said = _newest_first(self._excerpts.shown([*listed, *self._replies(span, likely)]), span)
        hits = _best(said, words, _HITS)
        following = (each for hit in hits for each in _after(hit, said))
        kept = self._excerpts.fitting(list(dict.fromkeys((*hits, *following))), most_chars)
        if len(hits) == _HITS or len(kept) < len(hits):
            self._gaps.append(phrase("room.best_only"))
        return self._reading(kept)

    def link(self, link: str, most_chars: int) -> Reading:
        """A message that may not be read gives the same result as one that does not exist."""
        listed, target, is_whole = list[Message](), None, False
        self._gaps = []
        with self._noting_failure(may_be_gone=True):
            target = self._archive.locate(link)
            if target and (self._gate.allows_link_to(target.address) or self._allows(target.address)):
                is_whole = _take(self._archive.linked(target), listed)
        said = sorted(self._excerpts.shown(listed), key=lambda each: each.sent_at)
        linked = [each for each in said if target and each.id == target.message_id]
        if not (linked or (said and target and target.message_id in ("", target.address.thread))):
            return self._reading([], phrase("room.link_failed" if self._gaps else "room.link_closed", link=link))
        wanted = list(dict.fromkeys((*linked, said[0], *reversed(said))))
        kept = self._excerpts.fitting(wanted, most_chars, each=most_chars // 2)
        return self._reading(kept, *[phrase("room.link_cut", link=link)] * (len(kept) < len(wanted) or not is_whole))

    def _reading(self, messages: Sequence[Message], *gaps: Phrase) -> Reading:
        titles = {address: thread.title for address, thread in self._threads.items()}
        excerpts, more = self._excerpts.grouped(messages, self._names, titles)
        every_gap = (*gaps, *self._gaps, *more)
        distinct = tuple(gap for position, gap in enumerate(every_gap) if gap not in every_gap[:position])
        return Reading(excerpts, distinct, self._stopped_at, self._budget.retry_at)

    def _rooms(self) -> dict[Address, str]:
        self._names = self._names or self._archive.rooms(self._own)
        return self._names

    def _room_named(self, name: str) -> Address | None:
        """A room that may not be read gives the same result as one that does not exist."""
        if self._gate.is_for_a_peer:
            self._gaps.append(phrase("room.for_a_peer"))
            return None
        bare = name.strip().removeprefix("#").lower()
        rooms = self._rooms().items() if bare else [(self._own, "")]
        named = (room for room, its_name in rooms if bare in (its_name.lower(), room.room.lower()))
        if room := next(filter(self._allows, named), None):
            return room
        self._gaps.append(phrase("room.closed", room=bare) if bare else phrase("room.own_closed"))
        return None

    def _other_rooms(self) -> list[Address]:
        others = [room for room in self._rooms() if room != self._own]
        allowed = list(filter(self._allows, others[:_MOST_ROOMS]))
        if len(allowed) < len(others):
            self._gaps.append(phrase("room.some_rooms" if allowed else "room.only_here"))
        return allowed

    def _allows(self, address: Address) -> bool:
        is_allowed = self._gate.allows_history_of(address)
        if not is_allowed and (limited := self._gate.limited):
            self._budget.pause(limited.retry_after_s)
            raise limited
        return is_allowed

    def _listed(self, room: Address, span: Span, most_pages: int, *, is_main: bool = True) -> list[Message]:
        """Reads a room's own messages, and notes its threads. What came before a failure is kept."""
        listed, last = list[Message](), None
        with self._noting_failure():
            for last in islice(self._archive.pages(room, span), most_pages):
                listed += last.messages
                self._threads |= {each.address: each for each in last.threads}
        if last and last.withholds_older:
            self._gaps.append(phrase("room.before_newcomer"))
        elif last and last.reaches > span.since and is_main:
            self._stopped_at = last.reaches
        elif last and last.reaches > span.since:
            self._gaps.append(phrase("room.newest_only", room=self._names[room]))
        elif last and last.has_more_threads:
            self._gaps.append(phrase("room.older_threads"))
        if not self._archive.is_complete:
            self._gaps.append(phrase("room.only_seen", platform=self._platform.title))
        if room == self._own and self._task.address.thread and self._platform.has_private_threads:
            self._threads.setdefault(self._task.address, Thread(self._task.address, span.until))
        return listed

    def _replies(self, span: Span, first: Sequence[Address]) -> list[Message]:
        """Reads the threads that were active since the span began: those in `first`, and then the latest."""
        active = [thread for thread in self._threads.values() if thread.active_at >= span.since]
        active.sort(key=lambda thread: (thread.address not in first, thread.active_at > span.until, -thread.active_at))
        replies, whole = list[Message](), 0
        for thread in active[:_MOST_THREADS]:
            with self._noting_failure(may_be_gone=True):
                whole += _take(self._archive.replies(thread.address, span), replies)
        if whole < len(active):
            self._gaps.append(phrase("room.threads", count=len(active) - whole))
        return replies

    @contextmanager
    def _noting_failure(self, *, may_be_gone: bool = False) -> Iterator[None]:
        """With `may_be_gone`, the caller reports a refusal in its own words."""
        platform = self._platform.title
        try:
            yield
        except RateLimited as limited:
            if not any(gap.key == "room.rate_limited" for gap in self._gaps):
                self._gaps.append(phrase("room.rate_limited", platform=platform, seconds=ceil(limited.retry_after_s)))
        except OutOfCalls:
            self._gaps.append(phrase("room.out_of_calls"))
        except Exception as error:
            log.warning("room not read", task=self._task.id, error=type(error).__name__)  # its words could hold a token
            is_closed = isinstance(error, Refused) and not isinstance(error, Unauthorized)
            if not (is_closed and may_be_gone):
                self._gaps.append(phrase("room.failed", platform=platform))


def _take(pages: Iterable[Sequence[Message]], messages: list[Message]) -> bool:
    """Adds a thread's pages to `messages` as they come. Returns whether it has reached their end."""
    for number, page in enumerate(pages):
        messages += page
        if number == _PAGES_OF_A_THREAD:
            return False
    return True


def _newest_first(messages: Iterable[Message], span: Span) -> list[Message]:
    within = (each for each in messages if span.has(each.sent_at))
    return sorted(within, key=lambda each: (each.sent_at, each.order), reverse=True)


def _best(messages: Sequence[Message], words: str, count: int) -> list[Message]:
    def searched(message: Message) -> str:
        quoted = (quote.text for quote in message.quotations if quote.is_forward)
        return "\n".join([message.text, *quoted, *(file.name for file in message.attachments)])

    return [messages[position] for position in search_index.Index(map(searched, messages)).best(words, count)]


def _after(hit: Message, newest_first: Sequence[Message]) -> list[Message]:
    """Returns the next two messages of a match's conversation, and the last one if that is a thread."""
    later = [each for each in newest_first[: newest_first.index(hit)] if each.address == hit.address]
    return later[-2:] + (later[:1] if hit.address.thread else [])
