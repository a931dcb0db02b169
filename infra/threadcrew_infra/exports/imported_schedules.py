"""An import suspends schedules, because the stack that exported them may still be running them."""

from collections.abc import Iterable
from functools import partial

from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit
from threadcrew.domain.phrases import phrase
from threadcrew.domain.schedules.schedule import Schedule
from threadcrew.features.schedules import operations
from threadcrew.store import archive
from threadcrew.store.archive import Item
from threadcrew.tasks.commits import commit
from threadcrew.tasks.transaction import Transaction

_IMPORTED = phrase("reason.imported")


def suspended(item: Item) -> Item:
    """Suspends an active schedule before it is added, so that no sweep finds it due. Other items are unchanged."""
    schedule = archive.schedule_of(item)
    return archive.never_due(item, schedule.suspended(_IMPORTED)) if schedule and schedule.state == "active" else item


def tell_authors(deployment: Deployment, added: Iterable[Item]) -> None:
    """Queues a notice to each suspended schedule's author. The sweeper sends them."""
    for schedule in filter(_is_waiting, filter(None, map(archive.schedule_of, added))):
        commit(deployment, partial(operations.announce_suspension, schedule=schedule, why=_IMPORTED))


def resume(deployment: Deployment, items: Iterable[Item]) -> None:
    """Resumes the schedules that an import has suspended, unless someone has changed their state since."""

    def work(schedule_id: str, transaction: Transaction) -> None:
        if (schedule := transaction.store.schedules.get(schedule_id)) and _is_waiting(schedule):
            operations.tell(transaction, schedule, operations.resume(transaction, schedule, Audit("schedule_resumed")))

    for schedule in filter(None, map(archive.schedule_of, items)):
        commit(deployment, partial(work, schedule.id))


def summary(deployment: Deployment, items: Iterable[Item]) -> list[str]:
    """Describes the state of the imported schedules, for the command's output."""
    ours = [deployment.store.schedules.get(each.id) for each in filter(None, map(archive.schedule_of, items))]
    active = sum(each.state == "active" for each in ours if each)
    waiting = [each.id for each in ours if each and _is_waiting(each)]
    lines = [f"Schedules that run here: {active:,}. Make sure that no other stack runs them."] if active else []
    if waiting:
        lines.append(
            f"Schedules that are suspended, so that two stacks do not both run them: {', '.join(waiting)}. "
            "Once the old stack is stopped or gone, run this command again with --run-schedules."
        )
    return lines


def _is_waiting(schedule: Schedule) -> bool:
    return schedule.state == "suspended" and schedule.reason == _IMPORTED
