"""A conversation's earlier messages, as a bot is shown them."""

from collections.abc import Collection, Iterable
from datetime import datetime, tzinfo
from typing import NamedTuple

from threadcrew.domain.files.file import tag_of
from threadcrew.domain.messages.lines import Line
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task.transcripts import Exchange
from threadcrew.prompts.fences import fenced, group, joined
from threadcrew.prompts.texts import TEXTS

_WORDS = TEXTS["history"]


class Omission(NamedTuple):
    """A placeholder for messages that are left out."""

    summary: str = ""


class History(NamedTuple):
    entries: tuple[Line | Omission, ...] = ()
    """The lines and omissions, oldest first."""
    zone: tzinfo | None = None
    cut: str = ""
    """The stamp of a line that is shown without its middle."""
    wants_summary: bool = False

    @property
    def lines(self) -> list[Line]:
        return [entry for entry in self.entries if isinstance(entry, Line)]

    @property
    def has_more(self) -> bool:
        return bool(self.cut) or len(self.lines) < len(self.entries)

    @property
    def note(self) -> Phrase | None:
        """A note for the room, if some message is neither shown in full nor summarised."""
        return phrase("history.left_out") if self.cut or Omission() in self.entries else None

    @property
    def seen(self) -> set[str]:
        """The stamps of the lines that are shown in full."""
        return {line.stamp for line in self.lines} - {self.cut}

    @property
    def text(self) -> str:
        """The whole history as fenced data, with no assistant turns."""
        return self._fenced(self.entries)

    @property
    def may_have_files(self) -> bool:
        return self.has_more or any(line.files for line in self.lines)

    def without(self, lines: Collection[Line]) -> "History":
        return self._replace(entries=tuple(each for each in self.entries if each not in lines))

    def since_answer_of(self, bot: str) -> "History":
        """Return what others said since the request that this bot last answered, for an agent with a session."""
        answered = [line.answers for line in self.lines if line.answers and line.speaker == bot]
        news: list[Line | Omission] = []
        for each in reversed(self.entries):
            if isinstance(each, Line) and answered and each.order == answered[-1]:
                break
            is_known = isinstance(each, Line) and ((each.answers and each.speaker == bot) or each.part_of in answered)
            news += [] if is_known else [each]
        return self._replace(entries=tuple(reversed(news)))

    def as_turns(self, bot: str, background: str) -> tuple[tuple[Exchange, ...], str]:
        """Turn the bot's own answers into assistant turns. Everyone else's words stay fenced.

        `background` opens the first turn. Also returns what has been said since the last of those answers.
        """
        exchanges: list[Exchange] = []
        others: list[Line | Omission] = []
        lead = background
        for each in self.entries:
            if isinstance(each, Line) and each.is_answer_of(bot) and each.text.strip() and (others or exchanges):
                exchanges.append(Exchange(joined(lead, self._fenced(others)), each.text))
                # The time stays out of the answer itself, or the model would learn to begin with one.
                others, lead = [], "\n".join([_WORDS["answered"].format(at=self._time(each)), *_files(each)])
            else:
                others.append(each)
        return tuple(exchanges), joined(lead, self._fenced(others))

    def entry(self, entry: Line | Omission) -> str:
        if isinstance(entry, Omission):
            return fenced("summary", entry.summary) if entry.summary else _WORDS["left_out"]
        return fenced("message", words_of(entry), entry.speaker, self._time(entry))

    def _fenced(self, entries: Iterable[Line | Omission]) -> str:
        return group("history", [self.entry(entry) for entry in entries])

    def _time(self, line: Line) -> str:
        return f"{datetime.fromtimestamp(line.written_at, self.zone):%a %Y-%m-%d %H:%M}"


def words_of(line: Line) -> str:
    """Return all that a person sees of a message: files, text, speech and forwards."""
    forwards = (_WORDS["forwarded" if each.author else "unsigned"].format(quote=each) for each in line.forwards)
    spoken = line.spoken and _WORDS["spoken"].format(words=line.spoken)
    return "\n".join(filter(None, [*line.unseen, *_files(line), line.text, spoken, *forwards]))


def _files(line: Line) -> list[str]:
    names = [TEXTS["files"]["earlier"].format(name=f"{file.name} #{tag_of(file)}") for file in line.files]
    return [*names, _WORDS["lost_file"]] if line.has_lost_a_file else names
