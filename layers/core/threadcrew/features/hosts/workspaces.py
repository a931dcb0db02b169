"""Decides which of a host's workspaces are still wanted. Each has the id of its created bot's card."""

from collections.abc import Collection
from typing import NamedTuple

from threadcrew.domain.task.intents import new_bot_of
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.task import Task
from threadcrew.store import Store


class Review(NamedTuple):
    unwanted: tuple[str, ...] = ()
    is_open: bool = False
    """Whether a bot is being created. The host then keeps syncing, since nothing notifies it if that fails."""


def review(store: Store, host: str, workspaces: Collection[str]) -> Review:
    cardless = _without_card(store, host, workspaces)
    if not cardless:
        return Review()
    # One transaction publishes a bot and moves its task on. So cards are read after tasks: one of them shows it.
    tasks = store.tasks.many({bot.rpartition("-")[2] for bot in cardless})
    makers = {new.edition.card.id: task for task in tasks if (new := new_bot_of(task)) and _needs_workspace(task)}
    unwanted = _without_card(store, host, cardless - makers.keys())
    return Review(tuple(sorted(unwanted)), any(task.active for task in makers.values()))


def _without_card(store: Store, host: str, bots: Collection[str]) -> set[str]:
    return set(bots) - {card.id for card in store.bots.cards() if card.host == host} if bots else set()


def _needs_workspace(task: Task) -> bool:
    """Whether a bot's creation needs its workspace. In a pause it does only while a trial runs or has a result."""
    has_trial = (task.attempt and task.attempt.claimed) or task.draft or task.current.role is Role.PROVISION
    return task.active or (task.unfinished and bool(has_trial))
