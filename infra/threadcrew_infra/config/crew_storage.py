"""Keeps a stack's configured crews in step with the section `crews`."""

from collections.abc import Collection, Iterable, Mapping
from functools import partial

from threadcrew.deployment import Deployment
from threadcrew.domain.crews.crew import Crew, hides
from threadcrew.domain.task.plans import Plan
from threadcrew.features.crews import operations
from threadcrew.tasks.commits import commit
from threadcrew_infra.problem import Problem


def refuse_taken_names(
    added_crews: Iterable[str], added_bots: Iterable[str], created_bots: Collection[str], saved: Collection[str]
) -> None:
    """Refuses a new entry that would take the name of a crew or a bot that someone has made in the stack."""
    advice = "Choose another name, or first delete that crew in the console."
    for name in added_crews:
        if name in saved:
            raise Problem(f"crews.{name}: someone has saved a crew of this name. {advice}")
        if bot := next((bot for bot in created_bots if hides(bot, name)), None):
            raise Problem(
                f"crews.{name}: its requests would go to the bot {bot}, which was created or imported. "
                f"Choose another name, or delete that bot first: threadcrew bots delete {bot}"
            )
    for bot in added_bots:
        if any(hides(bot, name) for name in saved):
            raise Problem(f"bots.{bot}: this bot would get the requests for a crew that someone has saved. {advice}")


def write(deployment: Deployment, plans: Mapping[str, Plan]) -> None:
    stored = {crew.name: crew for crew in deployment.store.crews.configured()}
    for name in stored.keys() - plans.keys():
        commit(deployment, partial(operations.delete, crew=stored[name], actor=None))
    for name, plan in plans.items():
        if name not in stored or stored[name].plan != plan:
            commit(deployment, partial(operations.put, crew=Crew(name, plan), actor=None, replaced=stored.get(name)))
