"""Fetches the author's hints for a step, and keeps the agent's question, wait or hand-over until its turn ends."""

import asyncio
import re
from collections.abc import Callable

import msgspec

from threadcrew.domain.task.hints import LONGEST_CHOICE, LONGEST_QUESTION, MOST_CHOICES
from threadcrew.domain.task.waits import WaitRequest
from threadcrew.prompts.texts import TEXTS
from threadcrew.wire.messages import (
    LONGEST_ARGUMENT,
    Hints,
    Question,
    Work,
)
from threadcrew_host.control import Asked, Passed
from threadcrew_host.steps.requests import Requests

_MARK = re.compile(rf"\A\W*{TEXTS['hosts']['set_aside_mark']}\b[*`.:]*\s*")
_WAIT_BYTES = 20_000
"""A request to wait has to fit one frame."""


class Steering:
    def __init__(self, work: Work | None, requests: Requests, clean: Callable[[str], str]) -> None:
        self.hint_ids: tuple[str, ...] = ()
        """The task's hints, as the deployment last listed them."""
        self.question: Question | None = None
        self.passed_to: str | None = None
        self.waits = False
        self._known = work.known_hints if work else ()
        self._can_ask = bool(work and work.can_ask)
        self._can_pass = bool(work and work.can_pass)
        self._can_wait = bool(work and work.can_wait)
        self._has_asked_for_event = False
        self._one_wait = asyncio.Lock()
        self._requests, self._clean = requests, clean

    @property
    def ends_turn(self) -> bool:
        return self.question is not None or self.passed_to is not None or self.waits

    async def take_hints(self) -> Hints:
        """Return the hints that the agent lacks. The deployment is called only if it has listed one."""
        if set(self.hint_ids) <= set(self._known):
            return Hints(0)
        hints = await self._requests.take_hints(self._known)
        self._known += hints.ids
        return hints

    def ask(self, asked: Asked) -> str:
        """Keep a question for the end of the turn, and return what the agent is told."""
        if not self._can_ask:
            return str(TEXTS["hosts"]["cannot_ask"])
        if self.question:
            return str(TEXTS["hints"]["one_question"])
        if self.ends_turn:
            return str(TEXTS["hosts"]["one_ending"])
        fields = {"question": self._clean(asked.question).strip(), "choices": [*map(self._clean, asked.choices)]}
        try:
            self.question = msgspec.convert(fields, Question)
        except msgspec.ValidationError:
            words = TEXTS["hints"]["bad_question"]
            return str(words.format(question=LONGEST_QUESTION, choices=MOST_CHOICES, choice=LONGEST_CHOICE))
        return str(TEXTS["hosts"]["asked"])

    def pass_on(self, passed: Passed) -> str:
        """Keep the wish to pass the request on for the end of the turn, and return what the agent is told."""
        if not self._can_pass:
            return str(TEXTS["hosts"]["cannot_pass"])
        if self.question or self.waits:
            return str(TEXTS["hosts"]["one_ending"])
        self.passed_to = self._clean(passed.bot).strip()[:LONGEST_ARGUMENT]
        return str(TEXTS["hosts"]["passed"])

    async def wait(self, asked: WaitRequest) -> str:
        """Have the deployment check and keep a wait for the end of the turn, and return what the agent is told."""
        if not self._can_wait:
            return str(TEXTS["hosts"]["cannot_wait"])
        texts = {
            name: self._clean(text) for name, text in msgspec.structs.asdict(asked).items() if isinstance(text, str)
        }
        if len(msgspec.json.encode(texts)) > _WAIT_BYTES:
            return str(TEXTS["waits"]["too_long"].format(limit=LONGEST_QUESTION))
        async with self._one_wait:
            if self.ends_turn:
                return str(TEXTS["hosts"]["one_ending"])
            objection = await self._requests.objection_to(asked.replace(**texts, is_repeated=self._has_asked_for_event))
            self._has_asked_for_event |= asked.trigger is not None
            self.waits = not (objection or self.ends_turn)  # a question may have come during the call
            return objection or str(TEXTS["hosts"]["waiting" if self.waits else "one_ending"])

    def take_back(self) -> str:
        """Drop the question, the wait or the hand-over, and return what the agent is told about that."""
        if self.waits:
            self.waits = False
            return str(TEXTS["waits"]["hint"])
        told = TEXTS["hosts"]["not_asked" if self.question else "not_passed"] if self.ends_turn else ""
        self.question = self.passed_to = None
        return str(told)


def without_mark(text: str) -> str:
    """Remove the word with which an agent begins its reply to set a hint aside."""
    return _MARK.sub("", text)
