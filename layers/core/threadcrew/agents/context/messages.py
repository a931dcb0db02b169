"""The history tool: pages and searches a step's own conversation, for a bot in Lambda or on a host."""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

import msgspec

from threadcrew.agents.context import window
from threadcrew.deployment import Deployment
from threadcrew.domain.messages.lines import LONGEST_PAGE, MOST_CAUGHT_UP, Line
from threadcrew.domain.messages.message import Message
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.schedules.time_zones import zone_of
from threadcrew.domain.task.attempt_results import CaughtUp
from threadcrew.domain.task.effects import CatchUp
from threadcrew.domain.task.task import Task
from threadcrew.log import log
from threadcrew.platforms import platform_at
from threadcrew.prompts.fences import group, joined
from threadcrew.prompts.history import History, words_of
from threadcrew.prompts.texts import TEXTS

MOST_SEARCHED = 5_000
"""A search covers this many of a conversation's newest lines."""

_WORDS = TEXTS["history"]
_HITS = 10


class HistoryPage(NamedTuple):
    text: str
    note: Phrase | None
    """A note for the room, if part of the history could not be read."""
    stamps: Collection[str] = ()
    """The stamps of the lines that the page shows in full."""


class Earlier:
    def __init__(
        self, deployment: Deployment, task: Task, message: Message, capacity: int = window.DEFAULT_CHARS
    ) -> None:
        self._deployment, self._task, self._capacity = deployment, task, capacity
        self._is_visible = window.visible_to(task, message)
        self._history = History(zone=zone_of(message.author, deployment.settings))

    def page(self, count: int, until: str = "", seen: Collection[str] = ()) -> HistoryPage:
        """Return the last messages up to the stamp `until`, in full, except those in `seen`."""
        count = min(max(count, 1), LONGEST_PAGE)
        note = self._catch_up(MOST_CAUGHT_UP if until else len(seen) + count + 1)
        unseen = list(islice((line for line in self._lines(until) if line.stamp not in seen), count + 1))
        lines = window.fitting(unseen[:count], self._capacity)[0] or unseen[:1]
        onward = _WORDS["onward"].format(until=unseen[len(lines)].stamp) if len(unseen) > len(lines) else ""
        text = self._history._replace(entries=tuple(reversed(lines))).text
        remark = self._told(note) or (not onward and self._end())
        return HistoryPage(joined(text, onward, remark), note, [each.stamp for each in lines])

    def search(self, words: str) -> HistoryPage:
        """Return the best matching passages, each with the `until` mark that reads its whole message."""
        from threadcrew.domain.text import search_index

        note = self._catch_up(MOST_CAUGHT_UP)
        lines = list(islice(self._lines(), MOST_SEARCHED))
        passages = [(line, passage) for line in lines for passage in search_index.passages(words_of(line))]
        best = search_index.Index(f"{line.speaker}\n{passage}" for line, passage in passages).best(words, _HITS)
        hits = [self._hit(*passages[position]) for position in sorted(best, key=lambda at: (passages[at][0].stamp, at))]
        limit = _WORDS["searched"].format(count=len(lines)) if len(lines) == MOST_SEARCHED else ""
        return HistoryPage(joined(group("history", hits) or _WORDS["nothing_found"], limit, self._told(note)), note)

    def _hit(self, line: Line, passage: str) -> str:
        entry = self._history.entry(line.with_only(passage))
        return f"{entry}\n{_WORDS['hit'].format(until=line.stamp)}"

    def _lines(self, until: str = "") -> Iterator[Line]:
        lines = self._deployment.store.history.newest_first(self._task.address, until)
        return filter(self._is_visible, lines)

    def _end(self) -> str:
        lacks_older = self._deployment.store.conversations.get(self._task.address.conversation).lacks_older
        return str(_WORDS["furthest" if lacks_older else "whole"])

    def _told(self, note: Phrase | None) -> str:
        return str(_WORDS[note.key].format_map(note.values)) if note else ""

    def _catch_up(self, count: int) -> Phrase | None:
        task, platform = self._task, platform_at(self._task.address)
        if not platform.has_history:
            return None if platform.own_app else phrase("history.only_seen", platform=platform.title)
        if not task.has_gap:
            return None
        try:
            reply = self._deployment.signals.call_platform_worker(CatchUp(task.id, task.attempts, count))
            caught = msgspec.json.decode(reply, type=CaughtUp)
        except Exception:
            log.exception("platform worker not reached", task=task.id)
            caught = CaughtUp(failed=True)
        return caught.note(platform.title)
