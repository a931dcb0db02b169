"""The rules of `domain/people/access.py`, held against the stored bots both in drafting and in carrying out."""

import re

from threadcrew.domain.bots.allowances import Allowance, grants_of
from threadcrew.domain.bots.bot import BotVersion
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.messages.routing import NAME, closest
from threadcrew.domain.people import access
from threadcrew.domain.people.person import identity
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.settings import BUILT_IN
from threadcrew.domain.task.intents import new_bot_of
from threadcrew.domain.task.task import Task
from threadcrew.store import Store
from threadcrew.tasks import bot_resolution


def check_may_create(store: Store, task: Task, count: int) -> None:
    author, settings = task.author, store.settings()
    person = store.people.get(identity(task.scope.platform, author.id))
    if not access.may_create_bots(author, person, settings.new_bots):
        raise Refusal("may_not_create")
    if task.scope.only is not None:
        raise Refusal("task_room_is_fixed")
    created = sum(access.is_creator(author, card.origin) for card in store.bots.cards())
    if created + count > settings.limits.bots_per_author:
        raise Refusal("too_many_bots", limit=settings.limits.bots_per_author)


def is_free(store: Store, name: str) -> bool:
    is_valid = name not in BUILT_IN and bool(re.fullmatch(NAME, name))
    return is_valid and not (store.bots.cards_named([name]) or store.crews.hidden_by(name))


def obstacle(store: Store, task: Task) -> Phrase | None:
    """Why the bot that a task is making can have neither its trial nor its place. Its design may be days old."""
    if (new := new_bot_of(task)) is None:
        return None
    bot_version = new.bot_version
    try:
        check_may_create(store, task, 1)
    except Refusal as refusal:
        return phrase("reason.not_created", bot=bot_version.card.name, reason=refusal.why)
    left = bot_resolution.what_is_left(store, bot_version)
    if lost := left and left.lacks(grants_of(bot_version.bot, bot_version.card)):
        return phrase("reason.no_longer_allowed", bot=bot_version.card.name, name=lost.name)
    return None if is_free(store, bot_version.card.name) else phrase("reason.name_taken", bot=bot_version.card.name)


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
