"""A conversation's earlier messages, as a bot is shown them."""

from collections.abc import Iterable
from datetime import datetime, tzinfo
from typing import NamedTuple

from threadcrew.domain.lines import MAX_HISTORY_CHARS, MAX_HISTORY_MESSAGES, Line
from threadcrew.domain.messages import Message
from threadcrew.domain.transcripts import Exchange
from threadcrew.prompts.fences import fenced, group, inert, joined
from threadcrew.prompts.texts import TEXTS


class History(NamedTuple):
    lines: tuple[Line, ...]
    """Oldest first."""
    zone: tzinfo | None
    has_more: bool
    is_first_cut: bool = False

    @property
    def whole_lines(self) -> int:
        return len(self.lines) - self.is_first_cut

    @property
    def has_files(self) -> bool:
        return any(line.attachments for line in self.lines[self.is_first_cut :])

    @property
    def text(self) -> str:
        """All of it as fenced data, for a bot that has no turns of its own in it."""
        return self._fenced(self.lines)

    def as_turns(self, bot: str, background: str) -> tuple[tuple[Exchange, ...], str]:
        """The bot's own answers become its turns, and everyone else's words stay fenced.

        `background` opens the first turn. Also returns what has been said since the last of those answers.
        """
        exchanges: list[Exchange] = []
        others: list[Line] = []
        lead = background
        for line in self.lines:
            if line.is_answer_of(bot) and line.text.strip() and (others or exchanges):
                exchanges.append(Exchange(joined(lead, self._fenced(others)), inert(line.text)))
                # The time stays out of the answer itself, or the model would learn to begin with one.
                others, lead = [], "\n".join([TEXTS["history"]["answered"].format(at=self._time(line)), *_files(line)])
            else:
                others.append(line)
        return tuple(exchanges), joined(lead, self._fenced(others))

    def entry(self, line: Line) -> str:
        forwards = (TEXTS["history"]["forwarded"].format(quote=quote) for quote in line.forwards)
        text = "\n".join(filter(None, [*_files(line), line.text, *forwards]))
        return fenced("message", text, line.speaker, self._time(line))

    def _fenced(self, lines: Iterable[Line]) -> str:
        return group("history", [self.entry(line) for line in lines])

    def _time(self, line: Line) -> str:
        return f"{datetime.fromtimestamp(line.written_at, self.zone):%a %Y-%m-%d %H:%M}"


def latest(
    lines: Iterable[Line],
    message: Message,
    zone: tzinfo | None,
    room: int = MAX_HISTORY_CHARS,
    most: int = MAX_HISTORY_MESSAGES,
) -> History:
    """The last messages before `message` that fit, with their fences. `lines` is newest first."""
    history = History((), zone, has_more=False)
    for line in (line for line in lines if line.precedes(message)):
        if len(history.lines) == most:
            return history._replace(has_more=True)
        room -= len(history.entry(line)) + 1
        if room < 0:
            beginning = line.text[: room - 1]
            cut = (line.but(text=beginning + "…"),) if beginning else ()
            return History((*cut, *history.lines), zone, has_more=True, is_first_cut=bool(cut))
        history = history._replace(lines=(line, *history.lines))
    return history


def _files(line: Line) -> list[str]:
    return [TEXTS["files"]["earlier"].format(name=file.name) for file in line.attachments]
