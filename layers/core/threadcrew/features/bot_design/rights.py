"""The rules of `domain/people/access.py`, held against the stored bots both in drafting and in carrying out."""

from threadcrew.domain.bots.allowances import Allowance
from threadcrew.domain.bots.bot import BotVersion
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.messages.routing import closest
from threadcrew.domain.people import access
from threadcrew.domain.phrases import Refusal
from threadcrew.domain.settings import BUILT_IN
from threadcrew.domain.task.task import Task
from threadcrew.store import Store
from threadcrew.tasks import bot_resolution


def to_change(store: Store, task: Task, name: str) -> Card:
    card = _known(store, task, name)
    if not access.may_change_bot(task.author, task.scope.installation, card.origin):
        raise Refusal("may_not_change", bot=name)
    return card


def to_give(store: Store, task: Task, bot_version: BotVersion) -> Allowance:
    """A bot that was made by asking gains only what its creator may use in its room, wherever the change is asked for.

    Once it holds an owner's grant, an owner of the deployment can add to that.
    """
    origin, scope, giver = bot_version.card.origin, task.scope, task.author
    if origin and origin.scope and not (bot_version.bot.lenders is None and access.runs_the_deployment(task.author)):
        scope, giver = origin.scope, origin.author
    return bot_resolution.allowance(store, scope, giver, store.bots.cards()).to(bot_version.card)


def to_delete(store: Store, task: Task, name: str) -> Card:
    card = _known(store, task, name)
    if not access.is_creator(task.author, card.origin):  # not even for an owner
        raise Refusal("bot_of_another" if card.origin else "bot_is_configured", bot=name)
    return card


def visible_bots(store: Store, task: Task) -> list[Card]:
    """This room's bots, and the author's own."""
    catalog = store.bots.catalog(task.scope, task.author)
    return [card for card in store.bots.cards() if catalog.holds(card) or access.is_creator(task.author, card.origin)]


def _known(store: Store, task: Task, name: str) -> Card:
    if name in BUILT_IN:
        raise Refusal("bot_is_built_in", bot=name)
    cards = {card.name: card for card in visible_bots(store, task)}
    if name not in cards:
        raise Refusal("no_such_bot", bot=name, closest=", ".join(f"@{each}" for each in closest(name, cards)) or "—")
    return cards[name]
