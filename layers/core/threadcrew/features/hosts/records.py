"""Updates a host's record with optimistic locking."""

from collections.abc import Callable

from threadcrew.deployment import Deployment
from threadcrew.domain.hosts.host import Host
from threadcrew.store import Batch, retrying


def update(deployment: Deployment, name: str, rule: Callable[[Host, Batch], Host]) -> tuple[Host, Host]:
    """Returns the host before and after. `rule` may run several times, and is given a blank host if there is none."""

    def once() -> tuple[Host, Host]:
        before, batch = deployment.store.hosts.get(name) or Host(name), deployment.store.batch(deployment.clock())
        after = rule(before, batch)
        if after != before:
            after = batch.put_host(after, deployment.settings.limits.host_idle_s)
        batch.commit()
        return before, after

    return retrying(once)
