"""Applies the rules of `domain/task/steering.py` to a task and to its hints' requests, in one transaction."""

from collections.abc import Collection
from functools import partial

from threadcrew.domain.messages import hinted
from threadcrew.domain.messages.message import Address, Message
from threadcrew.domain.task import basic_rules, steering, user_actions
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.hints import Hint, HintState, Offer
from threadcrew.domain.task.task import State, Task
from threadcrew.store import Batch, Store
from threadcrew.tasks.transaction import Transaction


def offer(transaction: Transaction, request: Task) -> Change:
    """Offers a hint whose files are fetched and heard. If its task cannot take it, it becomes the next request."""
    offered = request.features.offer
    assert offered
    task = transaction.task(offered.to)
    request = request.replace(state=State.WAITING, taken_back=request.attempts)
    earlier = last_on_its_way(transaction, request.address, request.author.id, request.order)
    request = steering.with_behind(request, earlier is not None)
    if earlier:  # it is written too, so that it cannot be offered at the same moment without seeing its follower
        transaction.apply(change(steering.with_follower(earlier, request.id)))
        return basic_rules.wake(request)
    if task and steering.is_reply_to(request, task, State.STOPPED):
        return steering.stopped_with(request, task)
    if task and steering.is_reply_to(request, task, State.PAUSED):
        _share_files(transaction, request, task)
        transaction.apply(steering.kept_as_reply(request, task))
        transaction.apply(steering.keep_reply(task, request, transaction.now))
        return change(transaction.rely_on(request))
    if task is None or not steering.can_be_offered(task, offered):
        queued, has_turn = steering.as_request(request), transaction.has_turn(request)
        return basic_rules.take_turn(queued, transaction.now) if has_turn else basic_rules.wake(queued)
    transaction.apply(basic_rules.wake(request.replace(queues=task.needs_turn)))
    transaction.apply(steering.offer(user_actions.with_current_roles(task, request.author), request, transaction.now))
    return change(transaction.rely_on(request))


def last_on_its_way(transaction: Transaction, address: Address, author: str, before: str) -> Task | None:
    """Returns the author's last hint in a conversation that precedes the order `before` and cannot be offered yet."""
    unfinished = transaction.store.tasks.unfinished_in_room(address)
    own = (each for each in unfinished if (each.address.conversation, each.author.id) == (address.conversation, author))
    earlier = (transaction.rely_on(each) for each in own if each.order < before and steering.is_on_its_way(each))
    return max(filter(steering.is_on_its_way, earlier), key=lambda each: each.order, default=None)


def release_followers(transaction: Transaction, followers: Collection[str], request: Task) -> Task:
    """Wakes the hints behind a request once it has been offered or has ended. Each then offers itself."""
    if steering.is_on_its_way(request):
        return request
    for follower in filter(None, map(transaction.task, followers)):
        if follower.active and follower.features.offer and follower.features.offer.is_behind:
            transaction.apply(basic_rules.wake(steering.with_behind(follower, False).replace(state=State.RUNNING)))
    offered = request.features.offer
    return steering.with_offer(request, offered and offered.replace(followers=()))


def take(transaction: Transaction, task: Task, hint: Hint) -> Change:
    """Has the step under way take an offered hint. One that was stopped or deleted meanwhile is only dropped."""
    request = transaction.task(hint.id)
    if request is None or not steering.is_waiting_for(request, task):
        return change(steering.without_hint(task, hint.id))
    transaction.apply(change(steering.taken(request)))
    _share_files(transaction, request, task)
    return steering.take(task, request)


def set_aside(transaction: Transaction, task: Task, ids: Collection[str]) -> Change:
    """Has the step under way give back hints that it has taken, each of which becomes a request."""
    for hint in steering.hints_in(task, HintState.TAKEN):
        request = transaction.task(hint.id) if hint.id in ids else None
        if request and steering.is_waiting_for(request, task):
            transaction.apply(steering.given_back(request))
    return steering.set_aside(task, ids)


def add_words(transaction: Transaction, task: Task, asker: Task) -> Task:
    """Gives a task the words that came with `continue`. Returns `asker`, marked so that erasure finds the task."""
    _share_files(transaction, asker, task)
    transaction.apply(steering.add_words(task, asker))
    return steering.with_offer(asker, Offer(task.id))


def settle(transaction: Transaction, before: Task | None, task: Task) -> Task:
    """Ends the requests of hints that a step has kept, and queues those that it will not take."""
    if not steering.is_settling(before, task):
        return task
    for hint in steering.hints_in(task, HintState.OFFERED, HintState.TAKEN, HintState.SET_ASIDE):
        request = transaction.task(hint.id)
        if request and steering.is_reply_to(request, task, State.PAUSED):
            _share_files(transaction, request, task)
        task, outcome = steering.settle(before, task, hint, request)
        if outcome and outcome.task != request:
            transaction.apply(outcome)
    return task


def message_of(store: Store, task: Task, hint: Hint, request: Message) -> Message | None:
    """What one of the task's hints says. `request` is the task's own."""
    return hinted.message_of(task, hint, request, store.tasks.envelopes(hint.envelopes) if hint.envelopes else {})


def _share_files(transaction: Transaction, request: Task, task: Task) -> None:
    """Lets a task read the files of a hint from another conversation: its task room, or a thread under its question."""
    reader = task.address.conversation
    for file in request.files if request.address != task.address else ():
        if (stored := transaction.store.files.get(file.id)) and reader not in stored.readers:
            transaction.also(partial(Batch.put_file, file=stored.replace(readers=(*stored.readers, reader))))
