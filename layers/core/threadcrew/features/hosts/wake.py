"""Handles the wake queue: notifies or wakes a host whose work waits, and puts an idle one to sleep."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from threadcrew.deployment import Deployment
from threadcrew.domain.hosts import host_steps
from threadcrew.domain.hosts.host import TIME_TO_GO_DOWN_S, Host, awaits_host
from threadcrew.domain.hosts.server_calls import ServerCall
from threadcrew.domain.task.effects import Change, NotifyHost, WakeHost, change
from threadcrew.domain.task.placements import Stage
from threadcrew.domain.task.task import Task
from threadcrew.features.hosts.registry import update
from threadcrew.log import log
from threadcrew.store import Batch
from threadcrew.tasks.commits import transition
from threadcrew.tasks.transaction import Transaction

AGAIN_AFTER_S = 30
_CLAIM_WITHIN_S = 15

Switch = Callable[[Host, Literal["wake", "sleep"]], None]


def wake_hosts(deployment: Deployment, switch: Switch, wake: WakeHost, receipt: str) -> bool:
    """Handle one signal, and return whether it is done. If it is not, its redelivery has been scheduled."""
    log.info("wake signal", host=wake.host, task=wake.task)
    try:
        if wake.task is None:
            _sleep_if_idle(deployment, switch, wake.host)
        if wake.task is None or not _wake_for_task(deployment, switch, wake.host, wake.task, wake.attempt):
            return True
    except Exception as error:
        # Only the error's type is logged: a webhook's address may hold a secret.
        log.error("host not switched", host=wake.host, error=type(error).__name__)
        if wake.task is None:
            return True  # the host is still due
    deployment.signals.repeat(wake, receipt, AGAIN_AFTER_S)
    return False


def _wake_for_task(deployment: Deployment, switch: Switch, name: str, task_id: str, attempt: int) -> bool:
    """Notify or wake the host for one attempt, and return whether the work still waits."""
    host = deployment.store.hosts.get(name) or Host(name)

    def waits(task: Task) -> bool:
        return awaits_host(task) and task.attempts == attempt

    def has_answered(task: Task) -> bool:
        return bool(task.placement and task.placement.stage is Stage.QUEUED and host.is_present(deployment.clock()))

    def rule(task: Task, transaction: Transaction) -> Change:
        if host_steps.has_waited_out(task, transaction.now):
            return host_steps.give_up(task)
        return change(task.placed(summoned=True) if waits(task) else task)

    def tell(task: Task, transaction: Transaction, *, failed: bool) -> Change:
        if not waits(task) or has_answered(task):
            return change(task)
        return host_steps.found_away(task, host, transaction.now, waking_failed=failed)

    task = transition(deployment, task_id, rule)
    if task is None or not waits(task):
        _wake_for_calls(deployment, switch, host)
        return False
    deployment.send([NotifyHost(host.connection)] if host.connection else [])
    failed = True
    try:
        if host.wake and not has_answered(task):
            _wake_once(deployment, switch, name)
        failed = False
    finally:
        transition(deployment, task_id, partial(tell, failed=failed))
    return True


def _wake_for_calls(deployment: Deployment, switch: Switch, host: Host) -> None:
    """Notify or wake the host if a call to one of its MCP servers waits. The caller repeats its signal itself."""
    now = deployment.clock()
    if waiting := [call for call in _open_calls(deployment, host.name) if not call.process]:
        deployment.send([NotifyHost(host.connection)] if host.connection else [])
        is_ignored = any(call.asked_at + _CLAIM_WITHIN_S < now for call in waiting)
        if host.wake and (is_ignored or not host.is_present(now)):
            _wake_once(deployment, switch, host.name)


def _open_calls(deployment: Deployment, host: str) -> list[ServerCall]:
    return [call for call in deployment.store.hosts.server_calls(host) if call.is_open(deployment.clock())]


def _wake_once(deployment: Deployment, switch: Switch, name: str) -> None:
    now, window_s = deployment.clock(), deployment.settings.limits.wake_window_s

    def rule(host: Host, _: Batch) -> Host:
        has_come = host.woken_at is not None and host.woken_at <= host.connected_at < now - AGAIN_AFTER_S
        is_on_its_way = host.woken_at is not None and now < host.woken_at + window_s and not has_come
        return host if is_on_its_way or now < host.resting_until else host.needed(now).replace(woken_at=now)

    before, after = update(deployment, name, rule)
    if after.woken_at != before.woken_at:
        try:
            switch(after, "wake")
        except Exception:
            update(deployment, name, lambda host, _: host.replace(woken_at=None))
            raise
        log.info("wake signal", host=name)


def _sleep_if_idle(deployment: Deployment, switch: Switch, name: str) -> None:
    now, idle_s = deployment.clock(), deployment.settings.limits.host_idle_s

    def rule(host: Host, _: Batch) -> Host:
        due_at = host.sleep_due_at(idle_s)
        is_due = due_at is not None and due_at <= now and host.resting_until <= now
        return host.replace(resting_until=now + TIME_TO_GO_DOWN_S, slept_process="") if is_due else host

    before, resting = update(deployment, name, rule)
    if resting.resting_until == before.resting_until:
        return
    tasks = deployment.store.tasks.many(deployment.store.hosts.mailbox(name))
    has_steps = any(task.attempt and (task.active or task.attempt.lease_until > now) for task in tasks)
    if has_steps or _open_calls(deployment, name):
        _, host = update(deployment, name, lambda host, _: host.needed(now).replace(resting_until=0))
        deployment.send([NotifyHost(host.connection)] if host.connection else [])
        return
    switch(resting, "sleep")
    update(deployment, name, lambda host, _: host.replace(busy_at=None, woken_at=None, slept_process=host.process))
    log.info("host put to sleep", host=name)
