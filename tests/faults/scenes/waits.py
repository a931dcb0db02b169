"""The scene in which bots wait, also on a host: for a time, for Bob's reply, and for a trigger's events.

Events and replies come before the wait, during it, at its deadline and after it, and are delivered again. Each must end
at most one wait of a task, none that was stored in time may be missed, and no wait may end before its time.
"""

import re
from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import count
from math import inf
from typing import NamedTuple

from tests.faults.chaos import Invocation
from tests.faults.scenes.scene import Scene
from tests.faults.waiting_host import WaitingHost
from tests.triggers import arrive, section
from tests.waits import wait

NEWS, MOST_NEWS, MOST_WAITS = r"(?:event|reply)\d+\.", 8, 3
MISSED = {"event": "no such event has come", "reply": "with no reply", "time": "The time has come"}
PASSED_OVER = "did not meet your filter"


def _run_of(mark):
    """An event is for the whole room, so it carries no mark, which stands for one conversation's words."""
    return mark.replace("mark", "run")


@dataclass(eq=False)
class News:
    """An event or a reply, for the task with this mark."""

    name: str
    mark: str
    message: object = None
    stored_at: float = inf


class Wish(NamedTuple):
    """A model's call for a wait. A retried attempt may make another in the same position."""

    mark: str
    position: int
    until: float
    seen: str


class Waits(Scene):
    requests = (("@researcher <@U0BOB>", ["researcher"]), ("@coder <@U0BOB>", ["coder"]))
    most_requests, conversations, bursts = 3, 3, (1,)

    def set_up(self):
        self._numbers, self._news, self._wishes, self._prompts = count(), [], [], []
        self.crew.configure(triggers={"ci": section(request="", when="run")})
        self.host = WaitingHost(self)
        self.host.pair()
        self.host.connect()

    def moves(self):
        pace = {self.schedule.let_time_pass: 1, self.schedule.wait_if_idle: 12, self.people.command: 0.5}
        own = {partial(self._send, "event"): 5, partial(self._send, "reply"): 2, self._race: 4, self._repeat: 3}
        host = {self.host.work: 15, self.host.go: 0.5, self.host.come: 8}
        return pace | own | host | {self.people.continue_if_paused: 10}

    def ready(self):
        yield from super().ready()
        yield from self._deliveries()

    def _deliveries(self):
        for news in self._news:
            if news.message and news.message.is_acknowledged:
                news.stored_at = min(news.stored_at, self.crew.clock.now)
            elif not news.message and news.stored_at == inf:
                yield self._delivery(news, lane=news), lambda: None

    def reply(self, call, turn):
        return self.next_wait(turn, call.outputs) if call.bot == "researcher" else None

    def next_wait(self, turn, outputs):
        """A bot's call for a wait, or None if it answers. `outputs` say how its waits have ended."""
        self._prompts.append((turn, outputs, self.crew.clock.now))
        if len(outputs) >= MOST_WAITS or (outputs and self.chance.random() < 0.25):
            return None
        seconds, event = (
            self.chance.choice([20, 100, 400]),
            {"trigger": "ci", "filter": f"run == '{_run_of(turn.mark)}'"},
        )
        self._wishes.append(Wish(turn.mark, len(outputs), self.crew.clock.now + seconds, turn.seen))
        what = self.chance.choice([event, event, event, {"reply_from": "Bob"}, {}])
        return wait(self.crew, seconds, say=f"For {turn.mark}.", **what)

    @property
    def is_at_rest(self):
        return not any(self._deliveries())

    @property
    def counts(self):
        last = {turn.task: outputs for turn, outputs, _ in self._prompts}
        endings = {"by an event": "This event came", "by a reply": "has written", "at a deadline": "deadline has"}
        outputs = [output for each in last.values() for output in each]
        ended = {f"waits ended {how}": sum(words in each for each in outputs) for how, words in endings.items()}
        return ended | {"steps that went on after a wait on the host": sum(each.round > 0 for each in self.host.turns)}

    def breaches(self, seen):
        for turn, outputs, at in self._prompts:
            parts = [output.partition(PASSED_OVER) for output in outputs]
            endings, passed_over = "".join(each[0] for each in parts), "".join(each[2] for each in parts)
            own = (each.name for each in self._news if each.mark == turn.mark and each.name in passed_over)
            yield from ((9, f"{name} met the filter of {turn.mark}, and was passed over") for name in own)
            told = Counter(re.findall(NEWS, endings))
            yield from ((2, f"{name} ended two waits of {turn.mark}") for name, times in told.items() if times > 1)
            strays = (each.name for each in self._news if each.name in told and each.mark != turn.mark)
            yield from ((5, f"{name} does not meet the filter of {turn.mark}") for name in strays)
            yield from ((6, f"{name} was an order") for name in re.findall(NEWS, turn.orders))
            for position, output in enumerate(outputs):
                yield from self._breaches_of_a_deadline(turn, position, output, at)
        for request, task in seen.tasks.items():
            if len(seen.events(task, "wait_ended")) > len(seen.events(task, "asked")):
                yield 2, f"a wait of {request.mark} ended twice"
            if task.wait:
                yield 3, f"{request.mark} waits beyond its deadline"
        taken = [event for event in self.crew.store.events.since("ci", 0) if event.outcome != "duplicate"]
        if len(taken) != sum(not each.message for each in self._news):
            yield 2, f"{len(taken)} events were taken, which is not as many as were sent"
        if watches := self.crew.store.waits.watches("ci"):
            stuck = (each.task for each in watches if self.crew.store.tasks.get(each.task).state != "paused")
            yield from ((4, f"{task} is still listed as waiting") for task in stuck)

    def _breaches_of_a_deadline(self, turn, position, output, told_at):
        if (kind := next((kind for kind, words in MISSED.items() if words in output), None)) is None:
            return
        wishes = [each for each in self._wishes if (each.mark, each.position) == (turn.mark, position)]
        until = min(each.until for each in wishes)
        if told_at < until:
            yield 2, f"a wait of {turn.mark} ended before its deadline"
        for news in (each for each in self._news if each.mark == turn.mark and each.name.startswith(kind)):
            if news.stored_at < until and not any(news.name in each.seen for each in wishes):
                yield 9, f"{turn.mark} missed {news.name}"

    def _send(self, kind, request=None):
        """For any request that has been stored, whether it waits yet, still, or no longer."""
        stored = [each for each in self.people.requests.values() if each.is_acknowledged and self.crew.task(each.said)]
        if stored and len(self._news) < MOST_NEWS:
            request = request or self.chance.choice(stored)
            self._news.append(news := News(f"{kind}{next(self._numbers)}.", request.mark))
            if kind == "reply":
                news.message = self.people.say(news.name, "bob", request.said, mention=False)

    def _race(self):
        """Goes to a moment before a wait's deadline, and sends what it waits for."""
        tasks = ((each, self.crew.task(each.said)) for each in self.people.requests.values())
        if waiting := [(request, task) for request, task in tasks if task and task.wait and task.awaited]:
            request, task = self.chance.choice(waiting)
            self.schedule.go_to(max(self.crew.clock.now, task.wait.until - 0.5))
            self._send("reply" if task.awaited.person else "event", request)

    def _repeat(self):
        if events := [each for each in self._news if not each.message]:
            self.chaos.note("event redelivered")
            self.chaos.start(self._delivery(self.chance.choice(events)))

    def _delivery(self, news, lane=None):
        """A sender delivers an event until it is acknowledged."""

        def deliver():
            arrive(self.crew, {"run": _run_of(news.mark), "name": news.name}, news.name)
            news.stored_at = min(news.stored_at, self.crew.clock.now)

        return Invocation("ingress", deliver, news.name, lane, self.crew)
