"""A machine that runs bots."""

from threadcrew.domain.builds.contracts import Abilities
from threadcrew.domain.record import Record
from threadcrew.domain.task.task import Task

NAME = "[a-z0-9][a-z0-9_-]{0,39}"
TIME_TO_GO_DOWN_S = 90


class WakeAction(Record, frozen=True):
    url: str | None = None
    """The webhook's address. Without one, the host is a tagged EC2 instance."""


class PublicKeys(Record, frozen=True):
    signing: bytes
    sealing: bytes


class Host(Record, frozen=True):
    name: str
    offered: tuple[str, ...] = ()
    """The installations that the configuration binds to the host, each as "platform:id"."""
    unbound: tuple[str, ...] = ()
    """The offered installations that an owner has since unbound."""
    wake: WakeAction | None = None
    granted: tuple[str, ...] = ()
    """The invited installations that an owner has bound to the host."""

    code_digest: str = ""
    code_expires_at: float = 0
    keys: PublicKeys | None = None
    epoch: str = ""
    """A random value that tickets carry. Changing it revokes them all."""

    connection: str | None = None
    """The socket's id. It may be dead, since API Gateway reports a closed socket only when it notices."""
    connected_at: float = 0
    bots: dict[str, dict[str, int]] = {}
    """The capabilities that the host last announced, by bot."""
    takes_bots: bool = False
    """Whether the host last announced that it takes created bots."""
    builds: Abilities | None = None
    """The abilities that the host last announced, or None if it takes no builds."""
    servers: tuple[str, ...] = ()
    """The MCP servers that the host last announced."""
    serial: str = ""
    """A random id under which the machine records its workspaces. It survives a new pairing."""

    busy_at: float | None = None
    """When a host with a wake action was last needed. None while it sleeps."""
    woken_at: float | None = None
    resting_until: float = 0
    """Until this time the host gets no work, since it was told to sleep and may go down at any moment."""
    process: str = ""
    """The run of the host's program that last synced. It is kept only for a host with a wake action."""
    slept_process: str = ""
    """The run that was put to sleep. A sync from another one shows that the machine is up again."""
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

    def running(self, process: str) -> "Host":
        """A new run of the program ends the host's rest. A mere reconnection does not, since it may still go down."""
        if self.wake is None:
            return self
        if self.slept_process not in ("", process):
            return self.replace(process=process, slept_process="", resting_until=0)
        return self.replace(process=process)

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
