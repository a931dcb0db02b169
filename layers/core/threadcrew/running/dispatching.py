"""Sends a step on its way: to the model function, into a host's mailbox, or to a peer."""

from threadcrew.deployment import Deployment
from threadcrew.domain import moves, orders, transitions
from threadcrew.domain.changes import Change, change
from threadcrew.domain.phrases import phrase
from threadcrew.domain.plans import Role
from threadcrew.domain.results import Command
from threadcrew.domain.settings import BUILT_IN, Limits
from threadcrew.domain.tasks import State, Task
from threadcrew.federation import calling, serving
from threadcrew.hosts import mailbox
from threadcrew.making import provisioning
from threadcrew.tasks import casting, endings, ledger, new_bots
from threadcrew.tasks.transaction import Transaction


def dispatch(deployment: Deployment, at: Transaction, task: Task, now: float, limits: Limits) -> Change:
    if lapse := endings.lapse(at, task):
        return orders.cut_off(task, lapse)
    if task.lacks_request:
        return _nothing_followed(task).then(moves.wake)
    if why := new_bots.obstacle(at.store, task):
        return moves.pause(task, why)
    if task.current.role is Role.PROVISION:
        return provisioning.carry_out(at, task)
    why = ledger.reached_cap(deployment, ledger.payer(task))
    why = why or (serving.over_limit(at, task.caller.peer) if task.caller else None)
    return moves.pause(task, why) if why else _send(at, task, now, limits)


def _nothing_followed(task: Task) -> Change:
    """As on a platform that waits for nothing: bots' names alone are refused, and a mention alone gets help."""
    if task.route == "named":
        return moves.refuse(task, phrase("refusal.empty"))
    return change(task.but(state=State.DONE), Command("help"))


def _send(at: Transaction, task: Task, now: float, limits: Limits) -> Change:
    """The model function also reviews a result from elsewhere, and says why a bot may not work."""
    is_ours = task.draft or task.needs or (task.bot in BUILT_IN and task.current.role is not Role.BUILD)
    card = None if is_ours else casting.card(at.store, task)
    if card is None or not (card.host or card.home) or casting.objection(at.store, task, card):
        return transitions.to_function(task, now, limits)
    return mailbox.send(at, task, card) if card.host else calling.send(at, task, card)
