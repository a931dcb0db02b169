"""Checks what a step wants to wait for, and tells it how its wait ended, in the model function or on a host."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from threadcrew.agents.context import window
from threadcrew.agents.tools.clients.failure import ToolFailure
from threadcrew.deployment import Deployment
from threadcrew.domain.messages.lines import MOST_CAUGHT_UP, Line
from threadcrew.domain.messages.mentions import people_named
from threadcrew.domain.messages.message import Author, Message
from threadcrew.domain.task.hints import LONGEST_QUESTION
from threadcrew.domain.task.task import Task
from threadcrew.domain.task.waiting import may_wait_for, waits_of
from threadcrew.domain.task.waits import Awaited, WaitRequest
from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.domain.triggers.event import TURNED_AWAY, Event
from threadcrew.domain.triggers.excerpts import excerpt
from threadcrew.domain.triggers.trigger import Trigger
from threadcrew.prompts.fences import joined, quoted_name
from threadcrew.prompts.history import History
from threadcrew.prompts.texts import TEXTS

_WORDS = TEXTS["waits"]
_DAY_S = 24 * 3600
_LONGEST_LIST, _SAMPLED = 120, 20
_LITERAL, _FIELD = re.compile(r"`[^`]*`|'[^']*'"), re.compile(r"\b[A-Za-z_]\w*\b(?!\s*\()")
_EVENT_CHARS = 15_000
"""An event and the words around it fit what a prompt shows of a tool's output."""


class Meanwhile(NamedTuple):
    """The messages that people have written during a wait."""

    shown: History = History()
    order: str = ""
    """The order of the last message, whether it is shown or not."""

    @property
    def text(self) -> str:
        text = self.shown.text
        return text and joined(self.shown.cut and TEXTS["history"]["left_out"], text, _WORDS["meanwhile"])


class StepWaits:
    def __init__(self, deployment: Deployment, task: Task, now: datetime) -> None:
        """`now` is in the author's time zone."""
        self._deployment, self._store, self._task, self._now = deployment, deployment.store, task, now
        self._limits = deployment.settings.limits

    @property
    def trigger_names(self) -> str:
        """The triggers whose events the step may wait for, as a list for its prompt."""
        triggers = self._deployment.recent_triggers()
        return ", ".join(each.name for each in triggers if may_wait_for(self._task, each))[:_LONGEST_LIST]

    def checked(self, asked: WaitRequest, call: str, after: str, orders: Sequence[Message]) -> Awaited:
        """Returns the wait that was asked for, or raises `ToolFailure`. `orders` are the request and its hints."""
        say = strip_protocol(asked.say).strip()
        if self._task.features.waits.made >= self._limits.waits_per_task:
            raise ToolFailure(_WORDS["no_more"].format(limit=self._limits.waits_per_task))
        if len(say) > LONGEST_QUESTION:
            raise ToolFailure(_WORDS["too_long"].format(limit=LONGEST_QUESTION))
        awaited = Awaited(call, self._deadline(asked.until), say, after)
        if asked.trigger is None:
            return awaited.replace(person=self._person(asked.reply_from, orders))
        self._check_event(asked)
        return awaited.replace(trigger=asked.trigger, filter=asked.filter.strip())

    def outcome(self, awaited: Awaited) -> str:
        """How a wait has ended, in words for the model."""
        assert awaited.ending
        how, name = awaited.ending.how, quoted_name(awaited.person.name) if awaited.person else ""
        if how == "too_many":
            return str(_WORDS[how].format(limit=self._limits.waits_per_author))
        if how == "event":
            words = self._event(awaited.trigger, awaited.ending.event)
        elif how == "deadline" and awaited.trigger:
            words = joined(_WORDS["deadline_event"], self._doubt(awaited))
        else:
            words = _WORDS[f"deadline_{awaited.kind}" if how == "deadline" else how].format(name=name)
        return joined(awaited.say and not awaited.was_posted and _WORDS["not_posted"], words)

    def meanwhile(self, waits: Sequence[Awaited], capacity: int) -> Meanwhile:
        lines = self._written_since(waits)
        # Those who were waited for come first, so that other people's talk cannot crowd out a reply.
        lines.sort(key=lambda line: not any(each.is_reply(line) for each in waits))
        shown, left_out = window.fitting(lines, capacity)
        shown = sorted(shown or [window.shortened(line, capacity) for line in lines[:1]], key=lambda line: line.stamp)
        history = History(tuple(shown), self._now.tzinfo, left_out.stamp if left_out else "")
        return Meanwhile(history, max((line.order or "" for line in lines), default=""))

    def _written_since(self, waits: Sequence[Awaited]) -> list[Line]:
        """People's messages since these waits were asked for, newest first, except hints, which are shown apart."""
        places = dict.fromkeys((self._task.address, *(each.ending.place for each in waits if each.ending)))
        hints = {envelope for hint in self._task.features.hints for envelope in hint.envelopes}
        return [
            line
            for place in filter(None, places)
            for line in islice(self._store.history.newest_first(place), MOST_CAUGHT_UP)
            if waits[0].after < (line.order or "") and not line.is_deleted and line.owner not in hints
        ]

    def _deadline(self, until: str) -> float:
        """Parses a deadline. A time without an offset is in the author's time zone, and a date alone means 09:00."""
        days, until, now = self._limits.wait_days, until.strip(), self._now
        try:
            moment = datetime.fromisoformat(until if len(until) > len("YYYY-MM-DD") else f"{until}T09:00")
            at = moment.replace(tzinfo=moment.tzinfo or now.tzinfo).timestamp()
        except (ValueError, OverflowError):
            at = 0
        if not 0 < at - now.timestamp() <= days * _DAY_S:
            raise ToolFailure(_WORDS["bad_time"].format(days=days, now=now.isoformat(timespec="minutes")))
        return at

    def _person(self, name: str, orders: Sequence[Message]) -> Author | None:
        """Finds the person among those whom the author mentioned, so no other text can have someone pinged."""
        if not (name := name.strip().removeprefix("@").casefold()):
            return None
        mentions = (each for message in orders for each in people_named(message) if each.id != self._task.author.id)
        people = {each.id: Author(each.id, each.name) for each in mentions}.values()
        found = [each for each in people if each.name.casefold() == name]
        found = found or [each for each in people if name in each.name.casefold().split()]
        if len(found) != 1:
            names = ", ".join(quoted_name(each.name) for each in people)
            raise ToolFailure(_WORDS["one_of"].format(names=names) if people else _WORDS["nobody"])
        return found[0].replace(id=found[0].id.lower()) if found[0].id.startswith("@") else found[0]

    def _check_event(self, asked: WaitRequest) -> None:
        from threadcrew.domain.triggers import filters  # a plain answer does without JMESPath

        if asked.reply_from.strip():
            raise ToolFailure(_WORDS["reply_or_event"])
        triggers = {each.name: each for each in self._store.triggers.all() if may_wait_for(self._task, each)}
        if (trigger := triggers.get(asked.trigger or "")) is None:
            raise ToolFailure(_WORDS["no_trigger"].format(names=", ".join(triggers) or "-"))
        if trigger.state != "active":
            raise ToolFailure(_WORDS["not_active"].format(state=trigger.state))
        if fault := asked.filter.strip() and filters.fault(asked.filter):
            raise ToolFailure(_WORDS["bad_filter"].format(fault=fault))
        is_first = not (asked.is_repeated or any(each.trigger for each in waits_of(self._task)))
        fields = _FIELD.findall(_LITERAL.sub("", asked.filter))
        if is_first and fields and (sample := self._latest(trigger)):
            body = self._store.events.body(sample)
            if body and not all(f'"{field}"' in body for field in fields):
                raise ToolFailure(joined(_WORDS["other_fields"], self._event(trigger.name, sample.id)))

    def _latest(self, trigger: Trigger) -> Event | None:
        """A recent event that this room may see, which shows the model what a filter has to fit."""
        recent = islice(self._store.events.latest(trigger.name, _SAMPLED), _SAMPLED)
        own = (event for event in recent if event.received_at >= trigger.created_at)  # not a deleted namesake's
        seen = (event for event in own if event.room == self._task.address.room_key)
        return next((event for event in seen if event.outcome not in TURNED_AWAY), None)

    def _doubt(self, awaited: Awaited) -> str:
        """Why a wait that has run out may have missed its event, so that the model does not say that none came."""
        task, trigger = self._task, self._store.triggers.get(awaited.trigger)
        if trigger is None or trigger.state != "active" or not may_wait_for(task, trigger):
            return str(_WORDS["trigger_gone"])
        had = {each.ending.event for each in waits_of(task) if each.ending}
        event = self._latest(trigger)
        if event is None or event.id in had or not task.created_at <= event.received_at <= awaited.until:
            return ""
        return joined(_WORDS["passed_over"], self._event(trigger.name, event.id))

    def _event(self, trigger: str, event_id: str) -> str:
        event = self._store.events.get(trigger, event_id)
        if event is None or (body := self._store.events.body(event)) is None:
            return str(_WORDS["body_gone"])
        at = datetime.fromtimestamp(event.received_at, self._now.tzinfo).isoformat(timespec="seconds")
        return str(_WORDS["event"].format(at=at, body=excerpt(body, _EVENT_CHARS)))
