"""Opens a task for a peer's call. Each idempotency key gets one task, even if it is refused or stopped first."""

from threadcrew.domain.audit import Audit
from threadcrew.domain.federation import call_messages as wire
from threadcrew.domain.federation import served_calls
from threadcrew.domain.federation.calls import Caller
from threadcrew.domain.federation.peer_messages import Rejection, Send
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task import basic_rules, user_actions
from threadcrew.domain.task.effects import Start, change
from threadcrew.domain.task.origins import Scope
from threadcrew.domain.task.task import FinishedStep, State, Task, task_id
from threadcrew.domain.usage import month_of
from threadcrew.features.federation.arrivals import Arrival, Undelivered
from threadcrew.intake.opening import open_task
from threadcrew.tasks import bot_resolution
from threadcrew.tasks.transaction import Transaction

_DAY_S = 24 * 3600


def begin(arrival: Arrival, call: wire.Begin) -> None:
    transaction, peer = arrival.transaction, arrival.sender.name
    if call.path[-1] != peer:
        raise Rejection("malformed", "A call's path ends with its sender.")
    if known := _known(transaction, peer, call.key):
        return _answer_repeat(transaction, known, call)
    asked = served_calls.message(peer, call, transaction.now)
    our_url = transaction.store.peers.our_address(transaction.settings.url) if arrival.sender.can("call_files") else ""
    task = served_calls.task_for(asked, call, our_url, transaction.now, transaction.limits)
    received = Audit("received", task.author.id, reason=f"call:{call.key}")
    if why := _objection(arrival, task, call):
        assert task.caller
        refused = basic_rules.refuse_call(task.replace(caller=task.caller.replace(files=None)), why)
        return open_task(transaction, asked.without_content(), refused, "call", received)
    if call.chain and call.chain.earlier:
        earlier = [FinishedStep(index, each.bot, each.text) for index, each in enumerate(call.chain.earlier)]
        transaction.also(lambda batch: batch.put_callers_steps(task.id, earlier))
    return open_task(transaction, asked, change(task, Start(task.id, task.run)), "call", received)


def stop(arrival: Arrival, peer_message: wire.Stop) -> None:
    """Stops a call. A stop that arrives before its start leaves a stopped task for the start to find."""
    transaction, peer = arrival.transaction, arrival.sender.name
    if (task := _known(transaction, peer, peer_message.key)) is None:
        asked = served_calls.bare_message(peer, peer_message.key, transaction.now)
        task = Task.of(asked, Scope(asked.address.installation_key, ""), (), State.STOPPED, transaction.now)
        caller = Caller(peer, peer_message.key, has_stopped=True)
        stopped = change(task.replace(caller=caller), Audit("stopped", asked.author.id))
        open_task(transaction, asked, stopped, "call", Audit("received", asked.author.id, reason=f"call:{caller.key}"))
    elif task.unfinished and task.caller:
        stopping = task.replace(caller=task.caller.replace(has_stopped=True))
        transaction.apply(user_actions.stop(stopping, task.author, transaction.now, transaction.limits))


def undeliverable(failure: Undelivered, answer: wire.Answered) -> None:
    """Reports an answer that is too large to send as a failure, or the caller would ask for it for ever."""
    if failure.objection.cause == "too_large":
        failed = wire.Failed(answer.key, "too_large", may_have_acted=True)
        failure.transaction.send(Send(failure.to, failed, answer.key))


def over_limit(transaction: Transaction, peer: str) -> Phrase | None:
    """Checks a peer's monthly limits, for each call and before each of its attempts."""
    rules = transaction.settings.federation.rules_for(peer)
    spent = transaction.store.usage.of_peer(peer, month_of(transaction.now))
    is_reached = spent.dollars >= rules.monthly_dollars or spent.tokens >= rules.monthly_tokens
    return phrase("reason.peer_limit", peer=peer) if is_reached else None


def _known(transaction: Transaction, peer: str, key: str) -> Task | None:
    task = transaction.task(task_id(served_calls.bare_message(peer, key, transaction.now)))
    if task and not (task.caller and (task.caller.peer, task.caller.key) == (peer, key)):
        raise Rejection("not_allowed", "That key cannot be used here.")
    return task


def _answer_repeat(transaction: Transaction, task: Task, call: wire.Begin) -> None:
    """Answers a repeated call, whose caller has not been told how it ended."""
    assert task.caller
    if task.unfinished:
        caller = served_calls.listening(task.caller, call, transaction.limits)
        asked_again = task.replace(caller=caller.replace(word_at=transaction.now + caller.word_every_s))
        transaction.apply(change(asked_again, Audit("duplicate", task.author.id)).then(basic_rules.wake))
    elif ending := transaction.store.peers.call_ending(task.id):
        transaction.send(Send(task.caller.peer, ending, call.key))


def _objection(arrival: Arrival, task: Task, call: wire.Begin) -> Phrase | None:
    """Returns why a call is refused. A caller without permission does not even learn whether the bot exists."""
    transaction, peer = arrival.transaction, arrival.sender.name
    kept_days, most = transaction.settings.retention.messages_days, transaction.limits.calls_per_peer
    if kept_days and call.since < transaction.now - kept_days * _DAY_S:  # its task may have run, and been deleted since
        return phrase("reason.forgotten_call")
    if arrival.identity.name in call.path:
        return phrase("reason.circular_call")
    if why := bot_resolution.objection(transaction.store, task, bot_resolution.card(transaction.store, task)):
        return phrase("reason.permission", reason=why)
    if call.quote and not call.quote.is_whole:
        return phrase("reason.changed_quote")
    if transaction.now >= call.deadline:
        return phrase("reason.late_call")
    is_busy = transaction.store.counts.calls_from(peer, most) >= most
    return over_limit(transaction, peer) or (
        phrase("reason.too_many_calls", peer=peer, limit=most) if is_busy else None
    )
