"""Answers a host's sync: stores what it reports, and claims as much work as it has capacity for."""

import secrets
from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial
from typing import NamedTuple

from threadcrew.deployment import Deployment
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.builds.project import contract_of
from threadcrew.domain.hosts import host_steps
from threadcrew.domain.hosts.host import Host, awaits_host, host_of
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import BUILDER
from threadcrew.domain.task import user_actions
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.intents import new_bot_of
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.task import Task
from threadcrew.features.hosts import reports, server_calls
from threadcrew.features.hosts.admission import connected_host
from threadcrew.features.hosts.registry import update
from threadcrew.store import Store
from threadcrew.tasks import bot_resolution, revocation
from threadcrew.tasks.commits import transition
from threadcrew.tasks.transaction import Transaction
from threadcrew.wire.messages import MOST_STEPS, Claimed, HostedBot, Sync, Synced

IDLE_SYNC_S = 240  # API Gateway closes a socket that is silent for ten minutes


def sync(deployment: Deployment, connection: str, call: Sync) -> Synced:
    # The mailbox is read before the host, and `wake.py` writes the host before it reads the mailbox. So work is never
    # handed to a host that is then put to sleep.
    mailbox = deployment.store.hosts.mailbox(call.host)
    calls = deployment.store.hosts.server_calls(call.host) if call.servers or call.calls else []
    host = connected_host(deployment, call.host, connection)
    announced = _record_announcement(deployment, host, call)
    host, serial = host.replace(resting_until=announced.resting_until), announced.serial
    exchanged = server_calls.exchange(deployment, host, call, calls)
    taken = [reports.take(deployment, host, report) for report in call.steps if report.task in mailbox]
    for report in (report for report in call.steps if report.task not in mailbox):
        reports.take_late(deployment, host, report)
    wanted = tuple(filter(None, taken))
    others = set(mailbox) - {step.task for step in wanted}
    claimed = tuple(_claims(deployment, host, call, others)) if others and host.is_present(deployment.clock()) else ()
    limits = deployment.settings.limits
    review = _review_workspaces(deployment.store, host.name, call.workspaces)
    is_idle = not (wanted or claimed or others or review.is_open or any(exchanged))
    again_s = IDLE_SYNC_S if is_idle else min(limits.host_lease_s, limits.wake_window_s, IDLE_SYNC_S) / 3
    return Synced(call.id, again_s, wanted, claimed, serial, review.unwanted, *exchanged)


def _record_announcement(deployment: Deployment, host: Host, call: Sync) -> Host:
    bots, now = {name: offer.capabilities for name, offer in call.bots.items()}, deployment.clock()

    def noted(host: Host) -> Host:
        if not host.keys:
            return host
        if call.new_bots and not host.serial:
            host = host.replace(serial=secrets.token_hex(16))
        host = host.replace(
            bots=bots, takes_bots=call.new_bots is not None, builds=call.builder.abilities if call.builder else None
        )
        host = host.replace(servers=call.servers).running(call.process)
        return host.needed(now) if call.steps or call.calls else host

    return host if noted(host) == host else update(deployment, host.name, lambda host, _: noted(host))[1]


def _claims(deployment: Deployment, host: Host, call: Sync, task_ids: set[str]) -> Iterator[Claimed]:
    """Claim work, oldest first, with one step at a time in each context, in its conversation's order.

    A claim whose reply the host missed comes first, because the host gets that work even if it has no capacity.
    """
    tasks = [task for task in deployment.store.tasks.many(task_ids) if host_of(task) == host.name]
    tasks.sort(key=awaits_host)
    taken: Counter[str] = Counter()
    busy = [report.context for report in call.steps if report.outcome is None]
    for task in tasks:
        context = host_steps.context_of(task)
        is_next = all(other.order >= task.order for other in tasks if host_steps.context_of(other) == context)
        offer = _offer_for(call, bot_resolution.card(deployment.store, task))
        is_free = offer is not None and offer.free > taken[task.bot]
        has_capacity = is_next and is_free and context not in busy and len(busy) < MOST_STEPS
        offered = transition(deployment, task.id, partial(_try_claim, host, call, task.attempts, has_capacity))
        if offered is None or offered.attempts != task.attempts or awaits_host(offered):
            continue
        if sealed := host_of(offered) and deployment.store.hosts.encrypted_work(host.name, task.id):
            taken[task.bot] += 1
            busy.append(context)
            yield Claimed(task.id, task.attempts, sealed, reports.hint_ids(offered))


def _offer_for(call: Sync, card: Card | None) -> HostedBot | None:
    """Return the host's free capacity for a bot. A created bot never runs as a `host.yaml` bot of the same name."""
    if card and card.name == BUILDER:
        return call.builder.offer if call.builder else None
    if card is None or card.origin is None:
        return call.bots.get(card.name) if card else None
    if call.new_bots is None:
        return None
    running = sum(report.workspace == card.id and report.outcome is None for report in call.steps)
    return HostedBot(max(call.new_bots.concurrency - running, 0), call.new_bots.capabilities)


def _objection(store: Store, task: Task, card: Card | None, host: Host, offer: HostedBot | None) -> Phrase | None:
    """Return why the step may not run on this host. Access is checked again, since it may have changed meanwhile."""
    if why := bot_resolution.objection(store, task, card):
        return phrase("reason.permission", reason=why)
    if offer is None:
        why_not = "reason.host_takes_no_bots" if card and card.origin else "reason.host_lacks_bot"
        return phrase("reason.host_builds_no_more" if contract_of(task) else why_not, bot=task.bot, host=host.name)
    if task.placement and task.placement.has_approvers and not offer.capabilities.get("approvals"):
        return phrase("reason.host_lacks_approvals", bot=task.bot, host=host.name)
    return None


def _try_claim(
    host: Host, call: Sync, attempt: int, has_capacity: bool, task: Task, transaction: Transaction
) -> Change:
    placement = task.placement
    if placement is None or host_of(task) != host.name or task.attempts != attempt:
        return change(task)
    if lapse := revocation.lapse(transaction, task):
        return user_actions.cut_off(task, lapse)
    if why := host_steps.obstacle(host, placement.installation):
        return host_steps.withdraw(task, why)
    if host_steps.has_waited_out(task, transaction.now):
        return host_steps.give_up(task)
    if placement.process == call.process and task.active:  # it missed the reply to its claim
        return host_steps.renew(task, host.connection, transaction.now, transaction.limits)
    if placement.process:
        return host_steps.withdraw(task, phrase("reason.host_interrupted", host=host.name))
    card = bot_resolution.card(transaction.store, task)
    offer = _offer_for(call, card)
    if why := _objection(transaction.store, task, card, host, offer):
        return host_steps.withdraw(task, why)
    if not (offer and has_capacity):
        return host_steps.queue(task, transaction.now, transaction.limits)
    able = [name for name, version in offer.capabilities.items() if version]
    return host_steps.claim(task, call.process, host.connection, able, transaction.now, transaction.limits)


class _WorkspaceReview(NamedTuple):
    unwanted: tuple[str, ...] = ()
    is_open: bool = False
    """Whether a bot is being created. The host then keeps syncing, since nothing notifies it if that fails."""


def _review_workspaces(store: Store, host: str, workspaces: Collection[str]) -> _WorkspaceReview:
    """Decide which of a host's workspaces are still wanted. Each has the id of its created bot's card."""
    cardless = _without_card(store, host, workspaces)
    if not cardless:
        return _WorkspaceReview()
    # One transaction publishes a bot and moves its task on. So cards are read after tasks: one of them shows it.
    tasks = store.tasks.many({bot.rpartition("-")[2] for bot in cardless})
    makers = {new.bot_version.card.id: task for task in tasks if (new := new_bot_of(task)) and _needs_workspace(task)}
    unwanted = _without_card(store, host, cardless - makers.keys())
    return _WorkspaceReview(tuple(sorted(unwanted)), any(task.active for task in makers.values()))


def _without_card(store: Store, host: str, bots: Collection[str]) -> set[str]:
    return set(bots) - {card.id for card in store.bots.cards() if card.host == host} if bots else set()


def _needs_workspace(task: Task) -> bool:
    """Whether a bot's creation needs its workspace. In a pause it does only while a trial runs or has a result."""
    has_trial = (task.attempt and task.attempt.claimed) or task.draft or task.current.role is Role.PROVISION
    return task.active or (task.unfinished and bool(has_trial))
