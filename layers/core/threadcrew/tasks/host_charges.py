"""Charges an attempt on a host as its usage is reported, even after its end, since it may never return a result."""

from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit
from threadcrew.domain.hosts import host_steps
from threadcrew.domain.hosts.host import runs_on_host
from threadcrew.domain.hosts.host_usage import HostUsage
from threadcrew.domain.phrases import Phrase
from threadcrew.domain.task.task import Task
from threadcrew.domain.usage import Spend
from threadcrew.tasks import ledger


def charge(deployment: Deployment, before: Task, after: Task) -> None:
    """Charges what a committed change added to a host's usage. The audit event follows once the attempt has ended."""
    if (known := host_steps.usage_of(before)) is None:
        return
    usage = after.host_usage if after.host_usage and after.host_usage.attempt == known.attempt else known
    charged, total = _due(deployment, before, known), _due(deployment, after, usage)
    if total != charged:
        ledger.add_usage(deployment, ledger.payer(before).replace(bot=usage.bot), total - charged, deployment.clock())
    reported = _reported(deployment, usage)
    untold = reported if _is_running(before, known) else reported - _reported(deployment, known)
    if untold != Spend() and not _is_running(after, usage):
        dollars = None if reported.unpriced else untold.dollars
        ledger.note(deployment, before, Audit("charged", tokens=untold.tokens or None, dollars=dollars))


def reached_cap(deployment: Deployment, task: Task) -> Phrase | None:
    """Returns the cap at which the attempt has to stop. An attempt that reports no cost runs on."""
    usage = host_steps.usage_of(task)
    if usage is None or not usage.is_reported or _is_free(deployment, usage):
        return None
    return ledger.reached_cap(deployment, ledger.payer(task))


def _due(deployment: Deployment, task: Task, usage: HostUsage) -> Spend:
    """Returns the attempt's cost so far. Without a report, it is estimated at the end or a pause, until one comes."""
    if not usage.is_reported and _is_running(task, usage) and task.active:
        return Spend()
    if usage.is_reported or _is_free(deployment, usage):
        return _reported(deployment, usage)
    return Spend.of_call(usage.estimated_tokens)


def _reported(deployment: Deployment, usage: HostUsage) -> Spend:
    return Spend.of_call(usage.tokens, 0 if _is_free(deployment, usage) else usage.dollars)


def _is_free(deployment: Deployment, usage: HostUsage) -> bool:
    return usage.host in deployment.settings.limits.free_hosts


def _is_running(task: Task, usage: HostUsage) -> bool:
    return runs_on_host(task) and task.attempts == usage.attempt
