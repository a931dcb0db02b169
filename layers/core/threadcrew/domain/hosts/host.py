"""A machine that runs bots."""

from threadcrew.domain.builds.contracts import Abilities
from threadcrew.domain.record import Record
from threadcrew.domain.task.task import Task

NAME = "[a-z0-9][a-z0-9_-]{0,39}"


class WakeAction(Record, frozen=True):
    url: str | None = None
    """A webhook. Without one, the host is a tagged EC2 instance."""


class PublicKeys(Record, frozen=True):
    signing: bytes
    sealing: bytes


class Host(Record, frozen=True):
    name: str
    offered: tuple[str, ...] = ()
    """The installations that the configuration binds to it, each as "platform:id"."""
    unbound: tuple[str, ...] = ()
    """Those that an owner has taken from it since."""
    wake: WakeAction | None = None
    granted: tuple[str, ...] = ()
    """Those that came by invitation, and that an owner has bound to it."""

    code_digest: str = ""
    code_expires_at: float = 0
    keys: PublicKeys | None = None
    epoch: str = ""
    """A ticket is good only while this is what it was when the ticket was made."""

    connection: str | None = None
    """API Gateway reports a closed socket only when it notices, so this may be a dead one."""
    connected_at: float = 0
    bots: dict[str, dict[str, int]] = {}
    """The capabilities that it last announced for each."""
    takes_bots: bool = False
    """Whether, by what it last announced, its user allows new bots on it."""
    builds: Abilities | None = None
    """None unless it last announced that it builds."""
    serial: str = ""
    """Its machine files workspaces under this, which outlasts a new pairing and is in no other deployment."""

    busy_at: float | None = None
    """When a host with a wake action was last needed. None while it sleeps."""
    woken_at: float | None = None
    resting_until: float = 0
    """It has been told to sleep, and may go down at any moment until then."""
    version: int = 0

    @property
    def installations(self) -> tuple[str, ...]:
        return tuple(each for each in dict.fromkeys(self.offered + self.granted) if each not in self.unbound)

    def bound(self, installation: str) -> "Host":
        granted = self.granted if installation in self.offered + self.granted else (*self.granted, installation)
        return self.replace(unbound=tuple(each for each in self.unbound if each != installation), granted=granted)

    def without(self, installation: str) -> "Host":
        is_new = installation in self.offered and installation not in self.unbound
        granted = tuple(each for each in self.granted if each != installation)
        return self.replace(unbound=(*self.unbound, installation) if is_new else self.unbound, granted=granted)

    def is_present(self, now: float) -> bool:
        return self.connection is not None and now >= self.resting_until

    def needed(self, now: float) -> "Host":
        return self.replace(busy_at=now) if self.wake else self

    def sleep_due_at(self, idle_s: float) -> float | None:
        return None if self.wake is None or self.busy_at is None else self.busy_at + idle_s


def host_of(task: Task) -> str | None:
    """The host whose mailbox holds the task's work. A pause takes back only what has not been claimed."""
    attempt = task.attempt
    if attempt and attempt.placement and not attempt.result and (task.active or attempt.claimed):
        return attempt.placement.host
    return None


def awaits_host(task: Task) -> bool:
    return bool(host_of(task) and task.attempt and not task.attempt.claimed)


def runs_on_host(task: Task) -> bool:
    return bool(host_of(task)) and not awaits_host(task)
