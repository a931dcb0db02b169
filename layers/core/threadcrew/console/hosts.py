from typing import Literal

from threadcrew.domain.hosts.host import Host

Presence = Literal["not paired", "connected", "asleep", "away"]


def presence(host: Host, now: float) -> Presence:
    if host.keys is None:
        return "not paired"
    return "connected" if host.is_present(now) else "asleep" if host.wake and host.busy_at is None else "away"
