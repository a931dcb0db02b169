"""Carries each signal to the entry point that its Lambda function would call, on that function's workers."""

import time
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import cache, partial
from typing import Any

import msgspec

from threadcrew.app import deliver, execution, restart
from threadcrew.app.installation_worker import handler as installation_worker
from threadcrew.app.model_worker import Worker
from threadcrew.app.platform_worker import handler as platform_worker
from threadcrew.app.state_machine import InvocationFailed, StateMachine
from threadcrew.app.sweeper import sweep
from threadcrew.domain.bots.trials import Trial
from threadcrew.domain.record import Record
from threadcrew.domain.task.effects import ForDeliver, ForModel, ForSockets, Signal, Start, Wake, WakeHost
from threadcrew.engines.embedded.alarms import LogWatch
from threadcrew.engines.embedded.models import SharedModels
from threadcrew.engines.embedded.sockets import OpenSockets
from threadcrew.engines.embedded.storage import Storage
from threadcrew.engines.embedded.timers import ThreadTimers
from threadcrew.engines.embedded.workers import Workers
from threadcrew.engines.routing import worker_for
from threadcrew.features.hosts.switches import Switches
from threadcrew.features.hosts.wake import wake_hosts
from threadcrew.log import log
from threadcrew.platforms import PLATFORMS
from threadcrew.ports import tell

SECRET_OF = {
    **dict.fromkeys(
        ("ingress", "hooks", "deliver", "platform_worker", "installation_worker", "connection_worker"), "PLATFORM_KEY"
    ),
    **dict.fromkeys(("hosts", "wake"), "HOST_KEYS"),
    "model": "MODEL_KEYS",
    **dict.fromkeys(("api", "mcp", "peers", "preview", "sweeper", "task"), ""),
}
TIMEOUT_S = {"model": 900, "platform_worker": 900, "deliver": 40, "sweeper": 55}
"""The functions' timeouts, as in the template. Each function watches its own deadline."""
AT_ONCE = {
    "model": 256,
    "platform_worker": 64,
    "task": 64,
    "installation_worker": 16,
    "connection_worker": 16,
    "wake": 16,
    "sweeper": 1,
}
POSTS_AT_ONCE = 64
"""The limit is per platform, so that a platform that hangs blocks no other."""
STACK = "threadcrew"
"""The stack name with which an EC2 instance must be tagged for us to wake it."""

_FINISH_POSTS_WITHIN_S = 5


class Engine:
    """Runs the functions on worker threads. Signals wait until `start` is called."""

    def __init__(self, storage: Storage, state_machine: Mapping[str, Any]) -> None:
        self.storage, self.sockets = storage, OpenSockets()
        self.deployments = {name: storage.deployment(self, [secret]) for name, secret in SECRET_OF.items()}
        self._workers = {name: Workers(name, most) for name, most in AT_ONCE.items()}
        self._posters = {platform: Workers("deliver", POSTS_AT_ONCE) for platform in PLATFORMS}
        self._timers = ThreadTimers(self._workers["task"].submit)
        self._machine = StateMachine(state_machine, self._invoke_task, self._timers)
        self._models = SharedModels(AT_ONCE["model"])
        self._switch = Switches(self.deployments["wake"], _ec2, STACK)
        self._entry_points: dict[str, Callable[[Any], object]] = {
            "model": self._run_model,
            "platform_worker": self.call_platform_worker,
            "installation_worker": self._run_installation_worker,
            "connection_worker": self.call_connection_worker,
        }
        self._log_watch = LogWatch()
        self._repeats: dict[ForDeliver | WakeHost, str] = {}
        self._held: list[Signal] | None = []

    def start(self) -> None:
        log.addFilter(self._log_watch)
        restart.resume(self.deployments["sweeper"])
        held, self._held = self._held or [], None
        for signal in held:
            self.send(signal)
        self._each_minute()

    def stop(self) -> None:
        """Waits only for posts in flight, because Telegram cannot tell afterwards whether one arrived."""
        log.removeFilter(self._log_watch)
        deadline = time.monotonic() + _FINISH_POSTS_WITHIN_S
        for workers in (*self._workers.values(), *self._posters.values()):
            workers.stop(0)
        for workers in self._posters.values():
            workers.stop(deadline - time.monotonic())

    def refresh(self) -> None:
        for deployment in self.deployments.values():
            deployment.refresh()

    def try_model(self, name: str) -> Trial:
        with self._worker() as worker:
            return worker.try_model(name)

    # The `Signals` port

    def send(self, signal: Signal) -> None:
        if self._held is not None:
            return self._held.append(signal)
        match signal:
            case _ if worker := worker_for(signal):
                self._workers[worker].submit(partial(self._entry_points[worker], signal), signal)
            case Start(task, run):
                self._workers["task"].submit(partial(self._machine.start, task, run))
            case Wake(token, move):
                self._workers["task"].submit(partial(self._machine.wake, token, move))
            case _ if isinstance(signal, ForDeliver):
                platform = signal.conversation.partition(":")[0]
                self._posters[platform].submit(partial(self._deliver, signal), signal.conversation, signal)
            case WakeHost():
                self._wake_host(signal)
            case _ if isinstance(signal, ForSockets):
                tell(self.sockets, signal)
        return None

    def repeat(self, signal: ForDeliver | WakeHost, receipt: str, after_s: int) -> None:
        """Sends the signal again after a delay, replacing any pending repeat of the same signal."""

        def again() -> None:
            self._repeats.pop(signal, None)
            self.send(signal)

        self._timers.cancel(self._repeats.get(signal, ""))
        self._repeats[signal] = self._timers.after(after_s, again)

    def call_platform_worker(self, call: platform_worker.WorkerCall) -> bytes:
        return msgspec.json.encode(
            platform_worker.handle(self.deployments["platform_worker"], call, _countdown("platform_worker"), time.sleep)
        )

    def call_connection_worker(self, call: Record) -> bytes:
        from threadcrew.app.connection_worker import handler  # a stack without sign-ins never loads it

        return msgspec.json.encode(handler.handle(self.deployments["connection_worker"], msgspec.to_builtins(call)))

    # The functions

    def _invoke_task(self, event: dict[str, Any]) -> dict[str, Any]:
        try:
            return execution.handle(self.deployments["task"], event)
        except Exception:
            log.exception("work failed", function="task", task=event["task"])
            raise InvocationFailed from None

    def _worker(self) -> closing[Worker]:
        return closing(Worker(self.deployments["model"], self._models))

    def _run_model(self, signal: ForModel) -> None:
        with self._worker() as worker:
            worker.handle(signal, _countdown("model"))

    def _run_installation_worker(self, signal: Signal) -> None:
        installation_worker.handle(self.deployments["installation_worker"], msgspec.to_builtins(signal))

    def _deliver(self, signal: ForDeliver) -> None:
        deliver.handle(self.deployments["deliver"], signal, "", _countdown("deliver"))

    def _wake_host(self, wake: WakeHost) -> None:
        if wake.after_s:
            self.repeat(wake.replace(after_s=0), "", wake.after_s)
        else:
            work = partial(wake_hosts, self.deployments["wake"], self._switch, wake, "")
            self._workers["wake"].submit(work, wake)

    def _each_minute(self) -> None:
        self._timers.after(60.1 - time.time() % 60, self._each_minute)
        self._workers["sweeper"].submit(self._sweep, "sweep")

    def _sweep(self) -> None:
        """Deletes old files before sweeping, which may free space on a full disk."""
        self.storage.folders.drop_old(time.time())
        try:
            sweep(self.deployments["sweeper"], _countdown("sweeper"))
        finally:
            self._log_watch.report(self.deployments["sweeper"])
        self.storage.table.drop_expired(time.time())


def _countdown(function: str) -> Callable[[], float]:
    deadline = time.monotonic() + TIMEOUT_S[function]
    return lambda: deadline - time.monotonic()


@cache
def _ec2() -> Any:
    """An EC2 client with the user's own credentials and region."""
    import boto3

    return boto3.Session().client("ec2")
