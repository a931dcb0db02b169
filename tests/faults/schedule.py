"""Runs one seed's schedule: first requests with faults, and then no faults until all work has ended."""

from collections import Counter
from contextlib import ExitStack
from pkgutil import resolve_name
from random import Random
from unittest.mock import patch

from tests.fakes.platforms import SERVICES, service_of
from tests.fakes.server import Webhook
from tests.fakes.web import WebClient
from tests.faults import guarantees, people
from tests.faults.bots import Model
from tests.faults.chaos import Chaos
from tests.faults.deployment import FaultyDeployment
from tests.faults.forgeries import forgeries
from tests.faults.isolation import isolated
from tests.faults.stages import stage_of
from tests.network import Network
from tests.simulation import BOTS

MOVES, CALM_WITHIN_MOVES = 260, 1000
LIMITS = {"waiting_per_author": 10, "requests_per_author_per_minute": 1000, "step_attempts": 2}
LIMITS |= {"approval_s": 180, "tool_approval_s": 180}
TELLING = {
    "confirmed": "plans confirmed",
    "approval_approved": "approvals given",
    "approval_denied": "approvals denied",
    "joined": "messages that joined a burst",
    "claimed": "steps claimed by the host",
    "letter_received": "peer messages received",
    "recovered": "tasks recovered by the sweeper",
}


def run(seed):
    """Returns the schedule, with its `broken` guarantees."""
    stage = stage_of(seed)
    # An import may use up randomness, so it comes first.
    scene = resolve_name(f"tests.faults.scenes.{stage.scene}:{stage.scene.title()}")
    with isolated(seed) as log, Schedule(seed, stage, log) as schedule:
        schedule.set_up(scene)
        schedule.storm()
        schedule.calm()
        schedule.posts = schedule.chat.posts
        schedule.broken = list(guarantees.broken(schedule))
    return schedule


class Schedule(ExitStack):
    def __init__(self, seed, stage, log):
        super().__init__()
        self.log, self._chance, self.network = log, Random(seed), Network(FaultyDeployment)
        self.clock, self.crew = self.network.clock, self.network.add("acme")
        self.enter_context(patch("time.time", lambda: self.clock.now))  # by which tokens and look-ups are cached
        self.chaos = Chaos(self._chance, self.clock, stage.rates)
        self.callback(self.chaos.kill, lambda _: True)
        self.chat = self._chat(stage.platform)
        self.people = people.People(self.crew, self.chat, self.chaos)
        self.service, self.revoked_tokens = service_of(self.chat), []
        self.elsewhere = self.enter_context(Webhook())
        """A server that is not the platform's."""

    def set_up(self, scene):
        if scene.has_files and self.service.room_for_files:
            self.people.leave_alice_alone_in(self.service.room_for_files)
        self.scene = scene(self)
        self.model, self.host = Model(self.chaos, self.scene, self.clock), self.scene.host
        for crew in self.network.crews.values():
            crew.settle()
            crew.model.reply = self.model
            crew.expose(self.chaos)

    def storm(self):
        moves = {self.run_something: 100, self._thaw: 50, self.let_time_pass: 4, self.ask: 6}
        moves |= {self.people.command: 2, self.people.press: 12, self.people.redeliver: 2}
        moves |= {self.spoil_a_platform_call: 2, self.lose_all_but_the_table: 0.3, self.model.go_down: 0.3}
        moves |= {self.forge: 1, self.revoke_tokens: 0.5} | self.scene.moves()
        self.ask()
        for move in self._chance.choices(list(moves), list(moves.values()), k=MOVES):
            move()

    def calm(self):
        self.chaos.trace.append("calm")
        self.chaos.calm()
        self.network.down.clear()
        if self.host:
            self.host.come()
        for _ in range(CALM_WITHIN_MOVES):
            if self.host:
                self.host.work()
            if self.people.take_backoff():
                self.go_to(self.clock.now + 1)
            if self._thaw() or self.run_something():
                continue
            if self.is_at_rest:
                return
            self._go_to_the_next_wake()

    @property
    def is_at_rest(self):
        crews = self.network.crews.values()
        is_busy = self.chaos.frozen or self.people.pending() or any(crew.unfinished() for crew in crews)
        return not is_busy and self.scene.is_at_rest

    @property
    def counts(self):
        """Of the faults, and of what came about in spite of them."""
        tasks = filter(None, (self.crew.task(request.said) for request in self.people.requests.values()))
        events = (record.msg for record in self.log if record.msg in TELLING)
        ended = Counter(f"tasks {task.state}" for task in tasks)
        return self.chaos.faults + ended + Counter(map(TELLING.get, events)) + Counter(self.scene.counts)

    def _chat(self, name):
        self.crew.configure(bots=BOTS | {"coder": {"host": "laptop", "roles": ["member"]}}, limits=LIMITS)
        if name == "web":
            return WebClient(self.crew.request)
        chat = self.enter_context(SERVICES[name].fake(self.clock))
        chat.keeps_rate_limits = True
        self.crew.configure(**{name: chat.config})
        return chat

    # The moves

    def run_something(self):
        if ready := self._ready():
            invocation, take = self._chance.choice(ready)
            take()
            self.chaos.start(invocation)
        return ready

    def wait_if_idle(self):
        """For a scene with a long way to go, whose later part would otherwise come after the faults have ended."""
        if not (self._thaw() or self._ready() or self.is_at_rest):
            self._go_to_the_next_wake()

    def _ready(self):
        actors = [crew for name, crew in self.network.crews.items() if name not in self.network.down]
        ready = [each for actor in (*actors, self.scene) for each in actor.ready()]
        ready += [(delivery, lambda: None) for delivery in self.people.pending()]
        return [(invocation, take) for invocation, take in ready if self.chaos.is_free(invocation.lane)]

    def _go_to_the_next_wake(self):
        wakes = [crew.wakes_at for crew in self.network.crews.values()]
        wakes += [each.frozen_until for each in self.chaos.frozen] + ([self.host.syncs_at] if self.host else [])
        self.go_to(min((at for at in wakes if at > self.clock.now), default=self.clock.now))

    def _thaw(self):
        if due := [each for each in self.chaos.frozen if each.frozen_until <= self.clock.now]:
            self.chaos.thaw(self._chance.choice(due))
        return due

    def let_time_pass(self):
        self.go_to(self.clock.now + self._chance.choice([1, 1, 1, 3, 3, 3, 10, 10, 35, 35, 70, 130, 650]))

    def go_to(self, moment):
        self.clock.now = moment
        self.chaos.kill(lambda invocation: invocation.dies_at <= self.clock.now)

    def ask(self):
        if len(self.people.requests) < self.scene.most_requests:
            names, bots = self._chance.choice(self.scene.requests)
            conversation = self._chance.randrange(self.scene.conversations)
            for _ in range(self._chance.choice(self.scene.bursts)):
                self.people.ask(names, bots, conversation, self.scene.attachments)

    def spoil_a_platform_call(self):
        if self.chat.name != "web":
            action = self._chance.choice([each for each in self.scene.platform_calls if each in self.chat.METHODS])
            self.chat.fail(action, fault := self._chance.choice(["429", "500", "lost", "lost", "cut"]))
            self.chaos.note(f"platform {fault}", action)

    def forge(self):
        if self.chat.name != "web" and self.people.requests:
            said = self._chance.choice([*self.people.requests.values()]).said
            flaw, webhook = self._chance.choice([*forgeries(self.chat, said.body, self.elsewhere.url).items()])
            self.chaos.note("request forged", flaw)
            self.people.deliver_forged(flaw, webhook)

    def revoke_tokens(self):
        """The next call is refused, and the token's issuer may fail too."""
        if tokens := self.service.tokens(self.chat):
            self.revoked_tokens += tokens
            tokens.clear()
            self.chat.fail("token", *self._chance.choice([[], ["429"], ["500"], ["lost"]]))
            self.chaos.note("tokens revoked")

    def lose_all_but_the_table(self):
        self.chaos.note("all lost but the table")
        self.chaos.kill(lambda invocation: invocation.owner is self.crew)
        self.crew.lose_everything_but_the_table()
