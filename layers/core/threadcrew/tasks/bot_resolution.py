"""Finds the bot for a task's current step, checks its permissions, and gathers its inputs."""

from collections.abc import Collection, Iterable

from threadcrew.domain.bots.allowances import Allowance, Permission
from threadcrew.domain.bots.bot import Bot, BotVersion, as_it_was
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.bots.facts import Fact
from threadcrew.domain.builds.project import contract_of
from threadcrew.domain.messages.message import Author, Message
from threadcrew.domain.messages.routing import leading_names
from threadcrew.domain.people import person
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import BUILDER, BUILT_IN, CONCIERGE, NewBots
from threadcrew.domain.task.intents import new_bot_of
from threadcrew.domain.task.origins import Scope
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.task import FinishedStep, Task
from threadcrew.store import Store


def is_built_in(task: Task) -> bool:
    """Whether a built-in bot does the step in the model function. A build's round runs on a host."""
    return task.bot in BUILT_IN and task.current.role is not Role.BUILD


def card(store: Store, task: Task) -> Card | None:
    """Returns the current card of the step's bot, so that a change to who may use the bot applies at once."""
    if contract := contract_of(task):
        return builder(store, contract.host)
    return new.bot_version.card if (new := new_bot_of(task)) else store.bots.card(task.bot)


def builder(store: Store, host: str) -> Card:
    """Returns the builder's card for a host. It is enabled only while the configuration lets that host build."""
    rules = store.settings().builds
    return Card(BUILDER, "", host in rules.hosts, rules.rooms, host, rules.approvers, rules.people, rules.roles)


def objection(store: Store, task: Task, its_card: Card | None) -> Phrase | None:
    """Returns why the step may not run, if there is a reason."""
    if why := _barred(store, task, its_card):
        return why
    if not (its_card and its_card.host and its_card.origin):
        return None
    left = what_is_left(store, BotVersion(_present(store, task), its_card))
    is_lost = left and left.lacks([Permission("host", its_card.host)])
    return phrase("objection.host_not_lent", bot=task.bot, host=its_card.host) if is_lost else None


def bot(store: Store, task: Task, its_card: Card) -> Bot:
    """The bot as it was when the task began."""
    began = task.confirmed_at or task.created_at
    then = present = _present(store, task)
    if present.changed_at > began:
        earlier = (each.bot for each in store.bot_versions.of(its_card.id) if each.bot.changed_at <= began)
        then = as_it_was(next(earlier, present), present)
    left = what_is_left(store, BotVersion(then, its_card))
    return left.applied_to(then) if left else then


def request(task: Task, asked: Message) -> Message:
    """A bot on trial is given its trial, and nothing of the request. A plan that is run without words has its goal."""
    if task.plan and task.is_chain and not leading_names(asked.text, asked.bots)[1]:
        return asked.replace(text=task.plan.goal, bots=())
    if task.current.role is not Role.TRIAL:
        return asked
    return asked.replace(text=task.current.duty, quote=None, forwards=(), attachments=(), bots=())


def earlier(store: Store, task: Task) -> list[FinishedStep]:
    """The results that a step builds on. A plan that revises a report begins with that report."""
    if task.caller:
        return store.peers.callers_steps(task.id) if task.caller.place else []
    project = store.projects.get(task.plan.revises) if task.plan and task.plan.revises else None
    report = store.tasks.report(project.report) if project else None
    revised = [FinishedStep(-1, CONCIERGE, report.text)] if report else []
    return [*revised, *(store.tasks.finished_steps(task.id) if task.has_results else [])]


def facts(store: Store, task: Task) -> list[Fact]:
    """The installation's facts, unless people of another deployment would read the answer."""
    known = store.facts.of(task.scope.installation)
    room = store.rooms.get(task.scope.room) if known and task.scope.platform == "web" else None
    return [] if task.author.home or (room and room.guests) else known


def allowance(
    store: Store, scope: Scope, creator: Author, among: Iterable[Card], documents: Collection[str] | None = None
) -> Allowance:
    """What a person may give a bot. With `documents`, it has only those of these names, which spares reading lists."""
    if store.people.get(person.identity(scope.platform, creator.id)).removed:
        return Allowance(creator.id, NewBots())
    usable = store.bots.catalog(scope, creator).usable(among)
    sources = (_lending(store, each, documents) for each in store.bot_versions.present(usable))
    return Allowance.of(creator.id, store.settings().new_bots, sources)


def what_is_left(store: Store, bot_version: BotVersion) -> Allowance | None:
    """Returns what a bot that was made in a chat may use: no more than its creator may now. None for other bots."""
    origin, lenders = bot_version.card.origin, bot_version.bot.lenders
    if origin is None or origin.scope is None or lenders is None:
        return None
    sources, documents = store.bots.cards_named(lenders).values(), {each.name for each in bot_version.bot.knowledge}
    return allowance(store, origin.scope, origin.author, sources, documents).to(bot_version.card)


def _lending(store: Store, source: BotVersion, documents: Collection[str] | None) -> BotVersion:
    """A permission source with its documents listed, since they are lent one by one."""
    if documents is None:
        return store.bot_versions.unbundled(source)
    listed = store.bot_versions.documents(source.bot.knowledge) if documents else ()
    return source.replace(bot=source.bot.replace(knowledge=tuple(each for each in listed if each.name in documents)))


def _barred(store: Store, task: Task, its_card: Card | None) -> Phrase | None:
    """Checks who may use the bot. A peer's call goes by the card's `outside` rules alone."""
    if (caller := task.caller) is None:
        return store.bots.catalog_of(task).objection(task.bot, its_card)
    rules = its_card.outside.as_offered if its_card and its_card.enabled else None
    is_open = rules and rules.admits(caller.peer, caller.person, caller.room)
    return None if is_open else phrase("objection.closed_to_calls", bot=task.bot)


def _present(store: Store, task: Task) -> Bot:
    return new.bot_version.bot if (new := new_bot_of(task)) else store.bots.get(task.bot) or Bot(task.bot)
