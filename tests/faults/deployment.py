"""A simulated deployment in which a `Chaos` injects faults into the table, the signals and the model calls."""

from contextlib import suppress
from functools import partial

from tests.faults.chaos import AwsError, Invocation
from tests.simulation import Simulation
from threadcrew.app.state_machine import InvocationFailed
from threadcrew.app.sweeper import sweep
from threadcrew.domain.task import effects
from threadcrew.store import Conflict, keys

_FUNCTIONS = {
    **dict.fromkeys((effects.Dispatch, effects.StartInWorker, effects.IndexKnowledge, effects.CheckServer), "model"),
    effects.FlushOutbox: "deliver",
    effects.Advance: "deliver",
    effects.WakeHost: "wake",
    effects.SettleConnection: "connection_worker",
    **dict.fromkeys(
        (effects.Gather, effects.FlushPeerOutbox, effects.RunSchedule, effects.RunTrigger), "platform_worker"
    ),
    **dict.fromkeys((effects.Check, effects.CheckAbsent), "installation_worker"),
}


class FaultyTable:
    def __init__(self, table, chaos):
        self._table, self._chaos, self.rows = table, chaos, table.rows
        self._once_due = {}

    def write(self, writes):
        self._chaos.point("before a write", Conflict, AwsError)
        self._table.write(writes)
        self._once_due |= {write.key: None for write in writes if getattr(write, "due_at", None)}
        self._chaos.point("after a write", AwsError)

    def add(self, key, counts):
        self._chaos.point("before a count", AwsError)
        self._table.add(key, counts)
        self._chaos.point("after a count", AwsError)

    def overdue(self, now):
        """A stale index misses what is due, and names what no longer is."""
        if not (self._chaos.current and self._chaos.strikes("stale")):
            return self._table.overdue(now)
        self._chaos.note("stale index")
        return iter([key for key in self._once_due if self._chaos.chance.random() < 0.5])

    def __getattr__(self, read):
        self._chaos.point("before a read", AwsError)
        return getattr(self._table, read)


class FaultyDeployment(Simulation):
    """An ordinary simulation while it is set up, until `expose`."""

    chaos = None

    def expose(self, chaos):
        self.chaos, self.table, self._sweep_at = chaos, FaultyTable(self.table, chaos), self.clock.now
        self.sent = []
        self.blobs.write, self.blobs.read = map(self._in_the_bucket, (self.blobs.write, self.blobs.read))

    def unfinished(self):
        """A shared room and its mirror are due again as long as they last."""
        return [key for key in super().unfinished() if not key.partition.startswith((keys.SHARING, keys.MIRROR))]

    def ready(self):
        """All that could start now, each as an invocation and the way to take it off its list."""
        for signal in self.signals:
            lane = (self, signal.conversation) if isinstance(signal, effects.ForDeliver) else None
            function, again = _FUNCTIONS.get(type(signal), "task"), partial(self._retry, signal)
            invocation = Invocation(function, partial(self.act_on, signal), signal, lane, self, again)
            yield invocation, partial(self.signals.remove, signal)
        for key, (at, action) in self.timers.items():
            if at <= self.clock.now:
                yield Invocation("task", action, key, owner=self), partial(self.timers.pop, key)
        if self._sweep_at <= self.clock.now:
            yield self.sweeper(), self._swept

    def sweeper(self):
        return Invocation("sweeper", self._sweep, self.url, owner=self)

    @property
    def wakes_at(self):
        return min([self._sweep_at, *(at for at, _ in self.timers.values())])

    def settle(self, hold=()):
        if not self.chaos:  # afterwards, only the schedule decides what runs
            super().settle(hold)

    def send(self, signal):
        if not self.chaos:
            return super().send(signal)
        self.chaos.point("before a signal", AwsError)
        self.sent.append(signal)
        copies = self.chaos.chance.choice([0, 2]) if self.chaos.strikes("signal") else 1
        if copies != 1:
            self.chaos.note("signal doubled" if copies else "signal lost", signal)
        for _ in range(copies):
            super().send(signal)
        return self.chaos.point("after a signal", AwsError)

    def invoke_task(self, event):
        try:
            return super().invoke_task(event)
        except (AwsError, Conflict) as error:
            raise InvocationFailed from error

    def act_on(self, signal):
        if isinstance(signal, effects.ForModel):  # each runs in a Lambda of its own
            return self.worker(self).handle(signal, lambda: self.time_limit)
        return super().act_on(signal)

    async def ask(self, *call):
        if not self.chaos:
            return await super().ask(*call)
        self.chaos.point("before a model call")
        reply = await super().ask(*call)
        self.chaos.point("after a model call")
        return reply

    def _in_the_bucket(self, operation):
        def call(*arguments):
            self.chaos.point("before a call to the bucket", AwsError)
            outcome = operation(*arguments)
            self.chaos.point("after a call to the bucket", AwsError)
            return outcome

        return call

    def _retry(self, signal):
        if self.chaos.chance.random() < 0.5:
            self.signals.append(signal)

    def _sweep(self):
        with suppress(Conflict):  # its housekeeping does not try again, and leaves the rest to the next sweep
            sweep(self._as["sweeper"], lambda: 55)

    def _swept(self):
        self._sweep_at = self.clock.now + 60
