"""Carries out what the author has confirmed. A bot comes, changes or goes in one transaction with the news."""

from threadcrew.domain.audit import Audit
from threadcrew.domain.bots.allowances import grants_of
from threadcrew.domain.bots.bot import BotVersion
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.people import access
from threadcrew.domain.phrases import Phrase, Refusal, phrase
from threadcrew.domain.task import basic_rules
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.intents import Creation, Deletion, Revision, new_bot_of
from threadcrew.domain.task.task import Task
from threadcrew.features.bot_design import rights
from threadcrew.store import Store
from threadcrew.tasks import bot_versions
from threadcrew.tasks.transaction import Transaction

_TRIAL_SHOWN = 300


def carry_out(transaction: Transaction, task: Task) -> Change:
    try:
        match task.intent:
            case Revision(version):
                news = _revise(transaction, task, version)
            case Deletion() as deletion:
                news = _delete(transaction, task, deletion)
            case _:
                news = _create(transaction, task)
    except Refusal as refusal:
        return basic_rules.refuse(task, refusal.why).then(basic_rules.wake)
    done = basic_rules.progressed(task, transaction.now).replace(step=task.step + 1)
    return change(done, Audit("provisioned"), Notice(news)).then(basic_rules.proceed).then(basic_rules.wake)


def _create(transaction: Transaction, task: Task) -> Phrase:
    new = new_bot_of(task)
    assert new
    assert isinstance(task.intent, Creation)
    card = bot_versions.publish(transaction, new.bot_version, task.author.id).card
    answer = transaction.store.tasks.finished_steps(task.id)[-1].text
    return phrase(
        "design.created",
        bot=card.name,
        number=task.step // 2 + 1,
        count=len(task.intent.blueprints),
        card=card.text,
        answer=(answer if len(answer) <= _TRIAL_SHOWN else answer[:_TRIAL_SHOWN] + "…") or "—",
    )


def _revise(transaction: Transaction, task: Task, version: BotVersion) -> Phrase:
    card = rights.to_change(transaction.store, task, version.card.name)
    if (card.id, card.version) != (version.card.id, version.number):
        raise Refusal("changed_meanwhile", bot=card.name)
    if not access.runs_the_deployment(task.author):
        _check_gains(transaction.store, task, card, version)
    new = bot_versions.publish(transaction, version, task.author.id)
    return phrase("design.revised", bot=card.name, new=new.number, old=version.number)


def _check_gains(store: Store, task: Task, card: Card, version: BotVersion) -> None:
    """The difference may be days old. What the bot has, it may keep."""
    (present,) = store.bot_versions.present([card])
    allowance = rights.to_give(store, task, present)
    if lost := allowance.replace(lenders=(present, *allowance.lenders)).lacks(grants_of(version.bot, version.card)):
        raise Refusal("no_longer_allowed", bot=card.name, name=lost.name)


def _delete(transaction: Transaction, task: Task, deletion: Deletion) -> Phrase:
    card = rights.to_delete(transaction.store, task, deletion.name)
    if card.id != deletion.id:
        raise Refusal("changed_meanwhile", bot=card.name)
    bot_versions.delete(transaction, card, task.author.id)
    workspace = phrase("design.workspace_goes", host=card.host) if card.host else ""
    return phrase("design.deleted", bot=card.name, workspace=workspace)
