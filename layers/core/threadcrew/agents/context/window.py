"""Which of a conversation's messages go into a step's prompt, when not all of them fit."""

from collections.abc import Callable, Iterable
from datetime import tzinfo
from itertools import takewhile

from threadcrew.domain.messages.lines import Line, time_of
from threadcrew.domain.messages.message import Message
from threadcrew.domain.settings import Model
from threadcrew.domain.task.task import Task
from threadcrew.files import model_inputs
from threadcrew.prompts.history import History, Omission, words_of
from threadcrew.prompts.truncation import cut
from threadcrew.store import Store

DEFAULT_CHARS = 48_000
_MAX_CAPACITY = 400_000
_CHARS_A_TOKEN_OF_CONTEXT = 0.75
"""At three characters a token, the history takes a quarter of the context."""
_FENCE_CHARS = 55
_NEARLY_FULL = 0.85


def history_capacity(model: Model | None) -> int:
    """Return how many characters the history may take in this model's prompt."""
    if model is None or model.context_tokens is None:
        return DEFAULT_CHARS
    return min(int(model.context_tokens * _CHARS_A_TOKEN_OF_CONTEXT), _MAX_CAPACITY)


def file_capacity(model: Model | None) -> int:
    """Return how many characters a step's files may take: with a known context, 1.5 times the history's."""
    return history_capacity(model) * 3 // 2 if model and model.context_tokens else model_inputs.DEFAULT_CHARS


def visible_to(task: Task, message: Message) -> Callable[[Line], bool]:
    """Return a test of whether a step may see a line of its conversation (guarantee 5)."""
    if not task.sees_conversation:
        return lambda _: False
    return lambda line: (
        line.is_for(task.author)
        and (
            (line.stood_before(message, task.created_at) if task.is_chain else line.precedes(message))
            or line.came_while_waiting(message, task.features.waits.ended_at)
        )
    )


def history_for(
    store: Store, task: Task, message: Message, zone: tzinfo | None, capacity: int = DEFAULT_CHARS
) -> History:
    if not task.sees_conversation:
        return History()
    is_visible = visible_to(task, message)
    newest, beyond = fitting(filter(is_visible, store.history.newest_first(task.address)), capacity)
    if beyond is None:
        return History(tuple(reversed(newest)), zone)
    return _Window(store, task, is_visible, capacity).onto([*newest, beyond])._replace(zone=zone)


def size_of(line: Line) -> int:
    return len(words_of(line)) + len(line.speaker) + _FENCE_CHARS


def fitting(lines: Iterable[Line], capacity: int) -> tuple[list[Line], Line | None]:
    """Return the leading lines that fit in full, and the first line that does not."""
    taken: list[Line] = []
    for line in lines:
        if (capacity := capacity - size_of(line)) < 0:
            return taken, line
        taken.append(line)
    return taken, None


def shortened(line: Line, capacity: int) -> Line:
    return line.with_only(cut(words_of(line), capacity))


class _Window:
    """A long history: a quarter of the capacity for the summary and the oldest messages, the rest for the newest."""

    def __init__(self, store: Store, task: Task, is_visible: Callable[[Line], bool], capacity: int) -> None:
        self._store, self._address, self._is_visible, self._capacity = store, task.address, is_visible, capacity
        summary = store.history.summary(task.address)
        is_usable = time_of(summary.through) < task.created_at and not task.author.home  # it may tell of events
        self._summary, self._through = (cut(summary.text, capacity // 4), summary.through) if is_usable else ("", "")
        self._is_summary_too_new, self._lacks_older = not is_usable, is_usable and summary.lacks_older

    def onto(self, newest: list[Line]) -> History:
        """Build the history from `newest`, which is sorted newest first and has more lines than fit."""
        pinned = {line.stamp: line for line in self._pinned()}
        capacity = max(self._capacity * 3 // 4 - sum(map(size_of, pinned.values())), self._capacity // 3)
        tail, beyond = fitting((line for line in newest if line.stamp not in pinned), capacity)
        news = [line for line in tail if line.stamp > self._through]
        if len(news) < len(tail) or (beyond and beyond.stamp <= self._through):
            # Starting where the summary ends keeps the prompt's beginning the same from one answer to the next.
            size = sum(map(size_of, news))
            shown = news if size >= self._capacity // 4 else tail
            return self._history(pinned.values(), shown, "")._replace(wants_summary=size > capacity * _NEARLY_FULL)
        left = capacity - sum(map(size_of, tail))
        partly = [shortened(beyond, left)] if beyond and left > capacity // 4 else []
        start = min((line.stamp for line in (*tail, *partly)), default=newest[0].stamp)
        between = (line for line in self._oldest(self._through) if line.stamp not in pinned)
        head, missing = fitting(
            takewhile(lambda line: line.stamp < start, between), self._capacity // 4 - len(self._summary)
        )
        history = self._history([*pinned.values(), *head], [*tail, *partly], missing.stamp if missing else "")
        return history._replace(cut=partly[0].stamp if partly else "", wants_summary=not self._is_summary_too_new)

    def _pinned(self) -> list[Line]:
        """Return the lines that are always shown in full: a thread's first message and the newest answers."""
        first = next(iter(self._oldest()), None) if self._address.thread else None
        answers = self._store.conversations.get(self._address.conversation).last_answers
        return [*filter(None, [first]), *filter(self._is_visible, self._store.history.lines(self._address, answers))]

    def _oldest(self, after: str = "") -> Iterable[Line]:
        return filter(self._is_visible, self._store.history.oldest_first(self._address, after))

    def _history(self, older: Iterable[Line], newer: list[Line], gap_at: str) -> History:
        placed: list[tuple[str, Line | Omission]] = [(line.stamp, line) for line in (*older, *newer)]
        if self._through:
            at = min([self._through, *(line.stamp for line in newer)])
            placed += [(at, Omission())] * self._lacks_older + [(at, Omission(self._summary))]
        if gap_at:
            placed.append((gap_at, Omission()))
        placed.sort(key=lambda each: (each[0], isinstance(each[1], Line)))
        return History(tuple(entry for _, entry in placed))
