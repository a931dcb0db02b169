"""A project: one root task's reports, each replacing the last, and then its versions of software."""

from threadcrew.domain.builds.contracts import Built, Contract, Delivered
from threadcrew.domain.messages.message import Address, Author
from threadcrew.domain.record import Record
from threadcrew.domain.task.task import Task

SHOWN_DIGEST = 8


class Project(Record, frozen=True):
    id: str
    """The id of the project's root task."""
    author: Author
    report: str
    """The id of the task that wrote the latest report."""
    digest: str
    delivered: int = 0
    """The number of the last version delivered. A number is never reused, even if its version is deleted."""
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
    """The record's version, for optimistic locking. The software's version is `number`."""

    @property
    def number(self) -> int:
        return self.contract.version


class Site(Record, frozen=True):
    """A preview: whoever has its token may open it, until it expires."""

    file: str
    """The file id of the site's archive."""
    digest: str
    """The digest of the token's secret part."""
    expires_at: float


def contract_of(task: Task) -> Contract | None:
    """The contract of a build that its author has confirmed."""
    return task.intent if task.confirmed_at and isinstance(task.intent, Contract) else None


def project_of(task: Task) -> str:
    contract = contract_of(task)
    return contract.project if contract else (task.plan and task.plan.revises) or task.id
