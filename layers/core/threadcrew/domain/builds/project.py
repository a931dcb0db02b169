"""What grows from one root task: reports, each in place of the last, and then versions of software."""

from threadcrew.domain.builds.contracts import Built, Contract, Delivered
from threadcrew.domain.messages.message import Address, Author
from threadcrew.domain.record import Record
from threadcrew.domain.task.task import Task

SHOWN_DIGEST = 8


class Project(Record, frozen=True):
    id: str
    """Its root task's."""
    author: Author
    report: str
    """The task that wrote the latest."""
    digest: str
    delivered: int = 0
    """The number of its last version, which is not used again even if that is deleted."""
    version: int = 0


class Version(Record, frozen=True):
    """Delivered software. It and its files stay until an owner deletes them."""

    task: str
    author: Author
    address: Address
    at: float
    contract: Contract
    built: Built
    delivered: Delivered
    version: int = 0
    """Of this record. The software's is `number`."""

    @property
    def number(self) -> int:
        return self.contract.version


class Site(Record, frozen=True):
    """A preview: whoever has its token may open it, until it expires."""

    file: str
    """The id of its archive."""
    digest: str
    """Of the token's secret."""
    expires_at: float


def contract_of(task: Task) -> Contract | None:
    """The contract of a build that its author has confirmed."""
    return task.intent if task.confirmed_at and isinstance(task.intent, Contract) else None


def project_of(task: Task) -> str:
    contract = contract_of(task)
    return contract.project if contract else (task.plan and task.plan.revises) or task.id
