"""A fake model and a fake host, which record all that they were shown and did."""

import re
from typing import NamedTuple

import msgspec

from tests.crews import planned
from tests.fakes.host import FakeHost
from tests.fakes.models import BROKEN, REPORT, THOUGHT, Refuse, Use, echo
from tests.fakes.prompts import texts_in
from tests.faults.chaos import Invocation
from threadcrew.domain.task.effects import Dispatch, StartInWorker
from threadcrew.wire import messages

MARK = r"mark\dx\d+"
OUTAGE = "the provider is down"
SECRET = "AKIA" + "FAULTS0123456789"


class Turn(NamedTuple):
    bot: str
    mark: str
    task: str
    attempt: int
    seen: str
    invocation: object = None
    round: int = 0
    """Of a build, or how often an agent on a host has asked or waited."""
    request: str = ""
    hints: str = ""
    """All that its prompt has fenced as hints."""

    @property
    def orders(self):
        return f"{self.request}\n{self.hints}"

    @property
    def marks(self):
        """Of every message of its request."""
        return re.findall(MARK, self.request)


def answer(turn):
    return f"<think>{THOUGHT}</think>answer:{turn.bot}:{turn.mark}:{turn.attempt}: @everyone {SECRET}"


def hints_in(*texts):
    return "\n".join(hint for text in texts for hint in texts_in("hint", text))


def _request_in(prompt):
    return prompt.rpartition("<request>\n")[2].partition("</request>")[0]


def _mark_of(prompt):
    """A burst goes by the mark of its first message."""
    return re.search(MARK, _request_in(prompt))[0]


class Model:
    def __init__(self, chaos, scene, clock):
        self._chaos, self._scene, self._clock, self.turns = chaos, scene, clock, []
        self._down_until, self._refusal = 0, None

    def go_down(self):
        """For a few seconds, or for up to five minutes."""
        seconds = self._chaos.chance.choice([4, 40, 300])
        self._chaos.note("model outage", seconds)
        self._down_until = self._clock.now + seconds
        self._refusal = self._chaos.chance.choice([Refuse(529, OUTAGE), Refuse(429, OUTAGE, retry_after=seconds)])

    def __call__(self, call):
        dispatch, seen = self._chaos.current.about, "\n".join((call.system, call.user, *call.outputs, *call.notes))
        if isinstance(dispatch, StartInWorker):  # it dispatches a task's first attempt itself
            dispatch = Dispatch(dispatch.task, 1)
        if call.bot == "checker":
            return echo(call)
        if not re.search(MARK, _request_in(call.user)):
            return self._failure() or self._scene.reply_unasked(call, dispatch) or echo(call)
        turn = Turn(
            call.bot,
            _mark_of(call.user),
            dispatch.task,
            dispatch.attempt,
            seen,
            self._chaos.current,
            request=call.request,
            hints=hints_in(call.user, *call.notes),
        )
        self.turns.append(turn)
        if reply := self._failure() or self._scene.reply(call, turn):
            return reply
        if call.bot == "concierge" and "plan mark" in call.request:
            return Use("ask_planner")
        if call.bot == "planner":
            return planned("researcher", "writer", goal=f"plan for {turn.mark}.")
        return Use("final_report", **REPORT | {"result": answer(turn)}) if call.bot == "report" else answer(turn)

    def _failure(self):
        if self._clock.now < self._down_until:
            return self._refusal
        if self._chaos.strikes("signal"):
            self._chaos.note("model failed")
            return self._chaos.chance.choice([BROKEN, BROKEN, 500])
        return None


class Host(FakeHost):
    """Its agent asks for one approval in each step, and then answers."""

    def __init__(self, crew, chaos):
        super().__init__(crew, bots=("coder",))
        self._chaos, self.turns, self.permitted = chaos, [], []
        self.is_away, self.syncs_at = False, 0
        self.interim = set()
        """The bot, mark and attempt of each answer after which its step has rightly gone on."""

    def ready(self):
        if not self.is_away and (self.syncs_at <= self.crew.clock.now or not self.is_connected):
            yield Invocation("hosts", self._sync, lane=self, owner=self.crew), lambda: None

    def work(self):
        for step in (step for step in self.held if not step.report.outcome):
            turn = self._turn(step)
            if not step.report.requests:
                step.report = step.report.replace(requests=(messages.Request(1, "execute", f"touch {turn.mark}."),))
            elif step.verdicts or step.cancelled:
                self.permitted += [turn.mark] * step.verdicts.get(1, False)
                step.report = step.report.replace(requests=(), outcome=messages.Outcome(answer(turn)))
            else:
                continue
            self.syncs_at = 0

    def go(self):
        """It closes its lid, or is killed."""
        self._chaos.note("host vanished")
        self._chaos.kill(lambda invocation: invocation.lane is self)
        self.is_away = True
        self.crew.sockets.open.pop(self.connection, None)
        if self._chaos.chance.random() < 0.5:
            self.process, self.held = f"{self.process}x", []

    def come(self):
        self.is_away = False

    def hear(self, frame):
        if isinstance(msgspec.json.decode(frame, type=messages.ToHost), messages.NotifyHost):
            self.syncs_at = 0
        else:
            super().hear(frame)

    def _sync(self):
        self.syncs_at = self.crew.clock.now + 5
        if not self.is_connected and (ticket := self.ask_for_ticket()[1].get("ticket")):
            self.connection = self.crew.sockets.connect(ticket, self.hear)
        self._replies.clear()
        reply = self.is_connected and self.call(self.state())
        assert "understand" not in getattr(reply, "error", ""), reply
        if isinstance(reply, messages.Synced) and not self._chaos.strikes("signal"):
            known = len(self.taken)
            self._take(reply)
            self.turns += map(self._turn, self.taken[known:])

    def _plan_sync(self, after_s):
        self.syncs_at = self.syncs_at and self.crew.clock.now + after_s

    def _turn(self, step):
        work, claimed = step.work, step.claimed
        return Turn(
            work.bot,
            _mark_of(work.request),
            claimed.task,
            claimed.attempt,
            repr(work),
            request=_request_in(work.request),
        )
