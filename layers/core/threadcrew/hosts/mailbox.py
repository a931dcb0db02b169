"""Seals a step into its host's mailbox."""

from datetime import datetime
from itertools import islice, takewhile

from threadcrew.domain import building, hosting, moves, previews
from threadcrew.domain.catalog import Card
from threadcrew.domain.changes import Change
from threadcrew.domain.contracts import Contract
from threadcrew.domain.files import File
from threadcrew.domain.hosts import Host
from threadcrew.domain.lines import MAX_HISTORY_MESSAGES, Line
from threadcrew.domain.reading import Reading
from threadcrew.domain.settings import Limits
from threadcrew.domain.tasks import Task
from threadcrew.domain.time_zones import local_time
from threadcrew.files import keeping
from threadcrew.platforms import platform_at
from threadcrew.prompts import builds, history, prompt, steps
from threadcrew.prompts.attachments import attachments
from threadcrew.store import Store
from threadcrew.tasks import casting
from threadcrew.tasks.transaction import Transaction
from threadcrew.wire.keys import seal
from threadcrew.wire.messages import Order, Work, Workspace


def send(transaction: Transaction, task: Task, card: Card) -> Change:
    store, now, limits = transaction.store, transaction.now, transaction.limits
    assert card.host
    host = store.host(card.host) or Host(card.host)
    installation = task.scope.installation
    if why := hosting.obstacle(host, installation):
        return moves.pause(task, why)
    assert host.keys
    sent = hosting.send(task, card, host, installation, now, limits)
    time = local_time(now, task.author, transaction.settings)
    work = _round(store, task, task.contract, limits, time) if task.contract else _work(store, task, card, limits, time)
    sealed = seal(work, host.keys.sealing, task.id, sent.task.attempts)
    transaction.also(lambda batch: batch.put_work(host.name, task.id, sealed))
    return sent


def room_name(task: Task) -> str:
    room = task.workplace or task.address
    return f"{platform_at(room).title}, {room.room}"


def _work(store: Store, task: Task, card: Card, limits: Limits, now: datetime) -> Work:
    envelope, bot = store.envelope(task.id), casting.bot(store, task, card)
    message, context = casting.request(task, envelope.message), hosting.context_of(task)
    lines = [] if task.stands_alone else list(islice(store.history(task.address), 2 * MAX_HISTORY_MESSAGES))
    # A plain answer that has called for another bot has left its changes in the conversation's worktree.
    began_plain = task.plan is None and task.intent is None and len(envelope.target) == 1
    facts = prompt.facts(store.facts(task.scope.installation))
    chain = task.stands_alone and steps.in_chain(task, casting.earlier(store, task))
    earlier = history.latest(lines, message, now.tzinfo)
    return Work(
        bot.name,
        context,
        hosting.plain_context(task.address, task.steps[0].bot) if began_plain else context,
        f"{task.id}-{task.step}",
        steps.system(task, message, bot, card),
        prompt.request(message, now, facts, chain, steps.sent_back(task), attachments(Reading(unread=task.missing))),
        earlier.text,
        history.latest(_news(lines, bot.name), message, now.tzinfo).text,
        room_name(task),
        limits.approval_s,
        tuple(map(_for_host, keeping.for_step(store, task))),
        previews.is_wanted(task) and bool(platform_at(task.address).grow_every_s),
        not task.stands_alone,
        not task.stands_alone and (earlier.has_more or task.has_gap),
        Workspace(card.id, bot.skills, bot.knowledge) if card.origin else None,
    )


def _round(store: Store, task: Task, contract: Contract, limits: Limits, now: datetime) -> Work:
    """A build sees no history and no workspace facts: what it writes may be published."""
    message, context = store.envelope(task.id).message, hosting.context_of(task)
    report = store.report(contract.report) if contract.report else None
    return Work(
        task.bot,
        context,
        context,
        f"{task.id}-{task.step}",
        builds.system(message, contract),
        builds.request(task, message, now, contract, report, attachments(Reading(unread=task.missing))),
        room=room_name(task),
        approval_s=limits.approval_s,
        files=tuple(map(_for_host, task.files)),
        order=Order(
            contract.but(previous=contract.previous and _for_host(contract.previous)),
            building.next_round(task),
            limits.build_round_s,
        ),
    )


def _for_host(file: File) -> File:
    return file.but(readers=(), attachment="")


def _news(lines: list[Line], bot: str) -> list[Line]:
    """What others have said since the last request that the bot has answered. Newest first."""
    own = [line for line in lines if line.answers and line.speaker == bot]
    since = takewhile(lambda line: not own or line.order != own[0].answers, lines)
    return [line for line in since if line not in own]
