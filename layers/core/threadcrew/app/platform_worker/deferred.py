"""Takes deferred messages through intake once their platform answers, and refuses those that have waited too long."""

from collections.abc import Callable, Iterable
from functools import partial

from threadcrew.deployment import Deployment
from threadcrew.domain.messages.deferred import Deferred
from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task.effects import Elsewhere, Signal
from threadcrew.intake import reception
from threadcrew.intake.authorization import LookupFailed
from threadcrew.platforms import PLATFORMS
from threadcrew.store import DuplicateWrite
from threadcrew.tasks import deferred
from threadcrew.tasks.commits import commit
from threadcrew.tasks.transaction import Transaction

_LONGEST_SLEEP_S = 10
"""A longer wait is left to the sweeper."""


def retry(
    deployment: Deployment, queue_id: str, sleep: Callable[[float], None], send: Callable[[Iterable[Signal]], None]
) -> None:
    """Retries a queue's messages in order. Safe to repeat, and to run twice at once."""
    while (queue := deployment.store.deferred.get(queue_id)).messages:
        if (wait_s := queue.look_at - deployment.clock()) > _LONGEST_SLEEP_S:
            return
        if wait_s > 0:
            sleep(wait_s)
            continue
        try:
            signals = _take(deployment, queue_id, queue.messages[0].id)
        except LookupFailed as failure:
            if expired := next((each for each in queue.messages if each.expires_at <= deployment.clock()), None):
                signals = _take(deployment, queue_id, expired.id, _words("refusal.lookup_failed", expired, failure))
            else:
                signals = commit(deployment, partial(_postpone, queue_id, failure))[1]
        send(signals)


def _take(deployment: Deployment, queue_id: str, id_: str, refusal: Phrase | None = None) -> list[Signal]:
    """Guarantee 2: a message leaves its queue in the transaction that stores its task."""

    def work(transaction: Transaction, *, is_duplicate: bool = False) -> None:
        queue = transaction.store.deferred.get(queue_id)
        if (taken := queue.get(id_)) is None:
            return
        deferred.put(transaction, queue.without(id_))
        if not (is_duplicate or transaction.store.tasks.get(id_)):
            incoming = taken.heard.replace(refusal=refusal)
            reception.decide_deferred(transaction, taken.replace(heard=incoming))

    try:
        return commit(deployment, work)[1]
    except DuplicateWrite:
        return commit(deployment, partial(work, is_duplicate=True))[1]


def _postpone(queue_id: str, failure: LookupFailed, transaction: Transaction) -> None:
    queue = transaction.store.deferred.get(queue_id)
    untold = queue.untold(transaction.now)
    for each in untold:
        notice = deferred.as_task(transaction, each).as_said(Notice(_words("lookup.waiting", each, failure)))
        transaction.send(Elsewhere(each.message.address, notice))
    queue = queue.replacing(*(each.replace(is_told=True) for each in untold))
    deferred.put(transaction, queue.postponed(transaction.now, failure.retry_after_s))


def _words(key: str, about: Deferred, failure: LookupFailed) -> Phrase:
    platform, minutes = PLATFORMS[about.message.address.platform].title, round((about.expires_at - about.since) / 60)
    return phrase(key, platform=platform, what=failure.what, detail=failure.detail, minutes=minutes)
