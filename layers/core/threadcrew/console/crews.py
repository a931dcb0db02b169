"""Lists, changes and deletes saved crews, for whoever saved them or an owner. The crew's room is told."""

from collections.abc import Sequence

from threadcrew.deployment import Deployment
from threadcrew.domain.crews.crew import Crew
from threadcrew.domain.denials import Denial
from threadcrew.domain.people import access
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.people.person import identity
from threadcrew.domain.phrases import phrase
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task.plans import Plan, Step
from threadcrew.domain.text.redaction import redact
from threadcrew.features.crews import operations
from threadcrew.store import Store
from threadcrew.tasks.commits import commit_and_send
from threadcrew.tasks.transaction import Transaction


def listed(store: Store, viewer: Account) -> list[Crew]:
    """An owner sees every crew. Anyone else sees those that they have saved, under any linked identity."""
    person = store.people.get(viewer.identity)

    def is_theirs(crew: Crew) -> bool:
        saver = identity(crew.saving.audience.place.platform, crew.saving.author.id) if crew.saving else ""
        return access.is_owner_or_linked_author(viewer.author, person, saver)

    return sorted(filter(is_theirs, store.crews.all()), key=lambda crew: crew.name)


def known(store: Store, viewer: Account, serial: str) -> Crew:
    for crew in listed(store, viewer):
        if crew.saving and crew.saving.serial == serial:
            return crew
    raise Denial("missing", "no_such_crew", "There is no such crew.")


def edit(
    deployment: Deployment, by: Account, serial: str, goal: str | None, bounds: str | None, steps: Sequence[Step] | None
) -> None:
    """Changes the parts of a crew's plan that are not None."""

    def work(transaction: Transaction) -> None:
        crew = known(transaction.store, by, serial)
        plan = crew.plan.replace(goal=goal or crew.plan.goal, bounds=crew.plan.bounds if bounds is None else bounds)
        if steps is not None:
            plan = plan.replace(steps=_checked(transaction.store, steps, crew.plan))
        if plan != crew.plan:
            operations.put(transaction, crew.replace(plan=plan), by.author.id, crew)
            operations.tell(transaction, crew, phrase("crew.changed_in_console", person=by.name, crew=crew.name))

    commit_and_send(deployment, work)


def delete(deployment: Deployment, by: Account, serial: str) -> None:
    def work(transaction: Transaction) -> None:
        crew = known(transaction.store, by, serial)
        operations.delete(transaction, crew, by.author.id)
        operations.tell(transaction, crew, phrase("crew.deleted_in_console", person=by.name, crew=crew.name))

    commit_and_send(deployment, work)


def _checked(store: Store, steps: Sequence[Step], old: Plan) -> tuple[Step, ...]:
    """Checks that new bots exist, and sorts by round. A duty that was shown redacted and not edited keeps its words."""
    added = {step.bot for step in steps} - {*old.crew, CONCIERGE}
    if unknown := added - set(store.bots.cards_named(added)):
        index = next(index for index, step in enumerate(steps) if step.bot in unknown)
        message = f"There is no bot named {steps[index].bot}."
        raise Denial("invalid", "no_such_bot", message, field=f"steps.{index}.bot")
    duties = {redact(step.duty): step.duty for step in old.steps}
    kept = (step.replace(duty=duties.get(step.duty, step.duty)) for step in steps)
    return tuple(sorted(kept, key=lambda step: step.round))
