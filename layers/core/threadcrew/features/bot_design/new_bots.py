"""Whether a task may create a bot, which is asked in drafting, before its trial, and before the task is continued."""

import re

from threadcrew.domain.bots.allowances import grants_of
from threadcrew.domain.messages.routing import NAME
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
    return name not in BUILT_IN and bool(re.fullmatch(NAME, name)) and not store.bots.cards_named([name])


def obstacle(store: Store, task: Task) -> Phrase | None:
    """Why the bot that a task is making can have neither its trial nor its place. Its design may be days old."""
    if (new := new_bot_of(task)) is None:
        return None
    bot_version = new.edition
    try:
        check_may_create(store, task, 1)
    except Refusal as refusal:
        return phrase("reason.not_created", bot=bot_version.card.name, reason=refusal.why)
    left = bot_resolution.what_is_left(store, bot_version)
    if lost := left and left.lacks(grants_of(bot_version.bot, bot_version.card)):
        return phrase("reason.no_longer_allowed", bot=bot_version.card.name, name=lost.name)
    return None if is_free(store, bot_version.card.name) else phrase("reason.name_taken", bot=bot_version.card.name)
