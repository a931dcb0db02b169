"""Sends a step on its way: to the model function, into a host's mailbox, or to a peer."""

from functools import cache, partial

from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.messages.message import Message
from threadcrew.domain.messages.routing import leading_names
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task import basic_rules, lifecycle, read_marks, user_actions
from threadcrew.domain.task.attempt_results import Command
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.task import State, Task
from threadcrew.features.federation import incoming_calls, peer_calls
from threadcrew.features.hosts import mailbox
from threadcrew.tasks import bot_resolution, hints, kinds, ledger, revocation
from threadcrew.tasks.transaction import Transaction


def dispatch(transaction: Transaction, task: Task) -> Change:
    if lapse := revocation.lapse(transaction, task):
        return user_actions.cut_off(task, lapse)
    if task.lacks_request:
        return _nothing_followed(task).then(basic_rules.wake)
    if task.features.offer and not task.needs:
        return hints.offer(transaction, task)
    if task.awaited and not task.needs:
        from threadcrew.features.waits import steps  # a plain answer's cold start does without it

        if isinstance(ready := steps.before_step(transaction, task, task.awaited), Change):
            return ready
        task = ready
    if task.features.connections:
        from threadcrew.features.connections import questions  # a plain answer's cold start does without it

        if isinstance(ready := questions.before_step(transaction, task), Change):
            return ready
        task = ready
    kind = kinds.STEPS[task.current.role]
    if kind.obstacle and (why := kind.obstacle(transaction.store, task)):
        return basic_rules.pause(task, why)
    if kind.carry_out:
        return kind.carry_out(transaction, task)
    why = ledger.reached_cap(transaction.deployment, ledger.payer(task))
    why = why or (incoming_calls.over_limit(transaction, task.caller.peer) if task.caller else None)
    return basic_rules.pause(task, why) if why else _send(transaction, task)


def _nothing_followed(task: Task) -> Change:
    """Ends a task whose request never came: bots' names alone are refused, and a mention alone gets help."""
    if task.route == "named":
        return basic_rules.refuse(task, phrase("refusal.empty"))
    return change(task.replace(state=State.DONE), Command("help"))


def _send(transaction: Transaction, task: Task) -> Change:
    """Sends a step. The model function also reviews a result from elsewhere, and says why a bot may not work."""
    task = _with_mark_of_revised_report(transaction, task)
    card, request = _card_elsewhere(transaction, task), cache(partial(transaction.store.tasks.request_of, task))
    if task.may_be_for_later and not task.needs:
        # A bot in the model function reads the request before anything is done, and can make it a schedule itself.
        begun = basic_rules.begin(task)
        if (card or begun.task.opening_room) and _may_be_a_schedule(transaction, request()):
            return lifecycle.to_function(task, transaction.now, transaction.limits)
        if begun.task.opening_room:
            return begun
        task = begun.task
    if card is None:
        return lifecycle.to_function(task, transaction.now, transaction.limits)
    if card.host:
        return mailbox.send(transaction, task, card, request())
    if not read_marks.bars_peers(task):
        return peer_calls.send(transaction, task, card)
    left_out = read_marks.leave_out_step(task)
    return left_out.then(lambda task: dispatch(transaction, task) if task.active else basic_rules.wake(task))


def _card_elsewhere(transaction: Transaction, task: Task) -> Card | None:
    """The card of the step's bot, if the attempt is for its host or its peer."""
    is_ours = task.draft or task.needs or bot_resolution.is_built_in(task)
    card = None if is_ours else bot_resolution.card(transaction.store, task)
    is_elsewhere = card and (card.host or card.home) and not bot_resolution.objection(transaction.store, task, card)
    return card if is_elsewhere else None


def _may_be_a_schedule(transaction: Transaction, request: Message) -> bool:
    """Whether the author's own words name a time. Only the default model drafts schedules."""
    from threadcrew.domain.schedules.time_words import names_a_time  # a plain answer's cold start does without it

    return transaction.settings.has_default_model and names_a_time(leading_names(request.text, request.bots)[1])


def _with_mark_of_revised_report(transaction: Transaction, task: Task) -> Task:
    """A plan that revises a report gives that report to every step."""
    store = transaction.store
    project = store.projects.get(task.plan.revises) if task.plan and task.plan.revises else None
    reported = store.tasks.get(project.report) if project and project.report else None
    return read_marks.marked(task, 0) if read_marks.is_marked(reported) else task
