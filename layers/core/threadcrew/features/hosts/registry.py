"""Changes to hosts' records. Revoking access takes effect at once, on tickets, the socket and tasks."""

import hashlib
import secrets
from collections.abc import Callable

from threadcrew.deployment import Deployment
from threadcrew.domain.hosts import host_steps
from threadcrew.domain.hosts.host import Host, WakeAction, host_of
from threadcrew.domain.task.effects import Change, HangUp, change
from threadcrew.domain.task.task import Task
from threadcrew.store import Batch, retrying
from threadcrew.tasks.commits import transition
from threadcrew.tasks.transaction import Transaction

CODE_LASTS_S = 600


def code_digest(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()


def update(deployment: Deployment, name: str, rule: Callable[[Host, Batch], Host]) -> tuple[Host, Host]:
    """Updates a host with optimistic locking, and returns it before and after.

    `rule` may run several times, and is given a blank host if there is none.
    """

    def once() -> tuple[Host, Host]:
        before, batch = deployment.store.hosts.get(name) or Host(name), deployment.store.batch(deployment.clock())
        after = rule(before, batch)
        if after != before:
            after = batch.put_host(after, deployment.settings.limits.host_idle_s)
        batch.commit()
        return before, after

    return retrying(once)


class Registry:
    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment

    def add(self, name: str) -> str | None:
        """Return a pairing code that replaces any earlier one, or None if the host is already paired."""
        code, expires_at = f"{name}-{secrets.token_hex(16)}", self._deployment.clock() + CODE_LASTS_S

        def rule(host: Host, _: Batch) -> Host:
            return host if host.keys else host.replace(code_digest=code_digest(code), code_expires_at=expires_at)

        _, host = update(self._deployment, name, rule)
        return None if host.keys else code

    def remove(self, name: str) -> None:
        """Unpair a host. Its bindings stay for the next machine of that name, and it is still put to sleep."""

        def rule(host: Host) -> Host:
            bound = Host(name, host.offered, host.unbound, host.wake, host.granted)
            return bound.replace(serial=host.serial, busy_at=host.busy_at, version=host.version)

        self._revoking(name, rule)
        self._drop_if_blank(name)

    def set_bound(self, name: str, installation: str, *, bound: bool) -> None:
        self._revoking(name, lambda host: host.bound(installation) if bound else host.without(installation))

    def configure(self, name: str, offered: tuple[str, ...], wake: WakeAction | None) -> None:
        self._revoking(name, lambda host: host.replace(offered=offered, wake=wake))
        self._drop_if_blank(name)

    def _revoking(self, name: str, rule: Callable[[Host], Host]) -> None:
        def revoking(host: Host, _: Batch) -> Host:
            after = rule(host)
            has_lost = after.keys and set(host.installations) - set(after.installations)
            return after.replace(epoch=secrets.token_hex(8), connection=None) if has_lost else after

        before, after = update(self._deployment, name, revoking)
        if before.connection and not after.connection:
            self._deployment.send([HangUp(before.connection)])

        def withdraw(task: Task, _: Transaction) -> Change:
            why = host_of(task) == name and task.placement and host_steps.obstacle(after, task.placement.installation)
            return host_steps.withdraw(task, why) if why else change(task)

        for task_id in self._deployment.store.hosts.mailbox(name):
            transition(self._deployment, task_id, withdraw)

    def _drop_if_blank(self, name: str) -> None:
        host = self._deployment.store.hosts.get(name)
        if host and host.replace(unbound=(), serial="", busy_at=None, version=0) == Host(name):
            batch = self._deployment.store.batch(self._deployment.clock())
            batch.delete_host(host)
            batch.commit()
