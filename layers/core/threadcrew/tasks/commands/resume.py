"""Continues a paused task, unless its next step would pause it again at once."""

from threadcrew.domain.hosts import host_steps
from threadcrew.domain.hosts.host import Host
from threadcrew.domain.messages.message import Author
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import CONCIERGE
from threadcrew.domain.task import basic_rules, lifecycle, user_actions
from threadcrew.domain.task.deadlines import next_move
from threadcrew.domain.task.effects import Change
from threadcrew.domain.task.plans import Role
from threadcrew.domain.task.task import State, Task
from threadcrew.store import Store
from threadcrew.tasks import bot_resolution, kinds, ledger
from threadcrew.tasks.transaction import Transaction


def resume(transaction: Transaction, task: Task, by: Author) -> Task:
    """A task that cannot go on stays paused, and its reason becomes what stands in the way now."""
    resumed = user_actions.resume(task, by, transaction.now)
    move = next_move(resumed.task.replace(state=State.RUNNING), transaction.now, transaction.limits).move
    paused = _paused_again(transaction, task) if task.state is State.PAUSED and move == "step" else None
    if paused is None:
        return transaction.apply(resumed)
    is_same_pause = (paused.task.reason, paused.task.question) == (task.reason, task.question)
    return task if is_same_pause else transaction.apply(paused)


def _paused_again(transaction: Transaction, task: Task) -> Change | None:
    """Returns the pause that the next step would meet. Bots are checked first, so nobody raises a budget in vain."""
    kind = kinds.STEPS[task.current.role]
    if why := (kind.obstacle and kind.obstacle(transaction.store, task)) or _bot_out_of_reach(transaction.store, task):
        return basic_rules.pause(task, why)
    if at_budget := lifecycle.pause_at_budget(task, transaction.limits):
        return at_budget
    why = None if kind.carry_out else ledger.reached_cap(transaction.deployment, ledger.payer(task))
    return basic_rules.pause(task, why) if why else None


def _bot_out_of_reach(store: Store, task: Task) -> Phrase | None:
    """The planner and the designer are always there, and a result that is only to be reviewed needs no bot."""
    if task.draft or (bot_resolution.is_built_in(task) and (task.bot, task.current.role) != (CONCIERGE, Role.ANSWER)):
        return None
    card = bot_resolution.card(store, task)
    if why := bot_resolution.objection(store, task, card):
        return phrase("reason.permission", reason=why)
    if card and card.home and store.peers.present(card.home) is None:
        return phrase("reason.peer_removed", peer=card.home)
    if card and card.host:
        return host_steps.obstacle(store.hosts.get(card.host) or Host(card.host), task.scope.installation)
    return None
