"""What the labelled requests have in common: their bots, their conversations, and how their marks are counted."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.resources import files
from typing import Any

from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.messages.lines import Line
from threadcrew.domain.messages.message import Author, Message
from threadcrew.platforms.web.inbound import address
from threadcrew.prompts.history import History

Scores = dict[str, dict[str, tuple[int, int]]]

AUTHOR = Author("eval", "Alice")


def read(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text(encoding="utf-8"))


CARDS = {name: Card(name, text) for name, text in read("cases.toml")["bots"].items()}


@dataclass(frozen=True)
class Request:
    request: str
    history: list[list[str]] = field(default_factory=list, kw_only=True)
    """The conversation's earlier messages, each a speaker and a text."""

    @property
    def language(self) -> str:
        return "zh-CN" if any("\u4e00" <= character <= "\u9fff" for character in self.request) else "en"

    def message(self, now: datetime) -> Message:
        return Message("eval", "1", address("eval"), AUTHOR, self.request, now.timestamp(), "1")

    def conversation(self, now: datetime) -> History:
        return History(tuple(Line(speaker, text, sent_at=now.timestamp()) for speaker, text in self.history), UTC)


def tally(marked: Sequence[tuple[Request, dict[str, bool]]], names: Sequence[str]) -> Scores:
    """Returns (right, total) by language and by mark."""
    table = {}
    for language in ("en", "zh-CN", "all"):
        marks = [marks for case, marks in marked if language in ("all", case.language)]
        table[language] = {
            name: (sum(each.get(name, False) for each in marks), sum(name in each for each in marks)) for name in names
        }
    return table
