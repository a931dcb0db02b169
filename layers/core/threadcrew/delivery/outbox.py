"""Flushes a conversation's outbox: delivers its pending posts in order. Only an update may be overtaken."""

from collections.abc import Callable
from contextlib import suppress
from math import ceil

from threadcrew.delivery import messages, reactions, rooms, streaming
from threadcrew.delivery.attempt import DeliveryAttempt, Destination, NoCredentials, RetryLater, commit_about
from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit
from threadcrew.domain.messages import posts
from threadcrew.domain.messages.posts import Answer, Post, Reaction
from threadcrew.domain.task.effects import FlushOutbox
from threadcrew.log import log

_LONGEST_WAIT_S = 900
_BRIEF_WAIT_S = 1


def flush_outbox(deployment: Deployment, flush: FlushOutbox, receipt: str, seconds_left: Callable[[], float]) -> bool:
    """Deliver the pending posts. Return True if done, or False after scheduling the signal to come again."""
    if flush.typing:
        reactions.show_typing(deployment, flush.typing)
        return True
    try:
        _deliver(deployment, flush.conversation, seconds_left)
    except RetryLater as retry:
        wait_s = retry.wait_s
    except Exception:
        log.exception("delivery failed", conversation=flush.conversation)
        wait_s = 2
    else:
        return True
    deployment.signals.repeat(flush, receipt, min(max(ceil(wait_s), 0), _LONGEST_WAIT_S))
    return False


def _deliver(deployment: Deployment, conversation: str, seconds_left: Callable[[], float]) -> None:
    pending = deployment.store.conversations.outbox(conversation)
    log.info("delivering", conversation=conversation, pending=len(pending))
    if not pending:
        return None
    try:
        destination = Destination(deployment, pending[0].address)
    except NoCredentials:
        return _discard(deployment, pending)
    pending = reactions.without_unshown(deployment, pending)
    latest, waits, passed, stop = {_subject(post): post for post in pending}, [], [], None
    try:
        for post in pending:
            attempt = DeliveryAttempt(deployment, destination, post, seconds_left)
            if isinstance(post.content, Reaction):
                passed.append((attempt, latest[_subject(post)]))
            else:
                _run_or_pass(attempt, latest[_subject(post)])
                waits += [attempt.wait_s] if isinstance(post.content, posts.EphemeralMessage) else []
    except RetryLater as retry:
        stop = retry
    for attempt, newest in passed:  # reactions come last, since a platform may make us pause between them
        _run(attempt, newest)
    if stop:
        raise stop
    if brief := [wait_s for wait_s in waits if 0 < wait_s <= _BRIEF_WAIT_S]:
        raise RetryLater(max(brief))
    return None


def _run_or_pass(attempt: DeliveryAttempt, latest: Post) -> None:
    """An update that has to wait is left to the sweeper, since a signal that waits holds up its conversation."""
    try:
        _run(attempt, latest)
    except RetryLater as retry:
        if not (retry.wait_s and attempt.is_an_update):
            raise


def _run(attempt: DeliveryAttempt, latest: Post) -> None:
    """Deliver one post. `latest` is the newest pending post about the same subject."""
    superseded = latest.id != attempt.post.id
    match content := attempt.post.content:
        case Answer():
            messages.answer(attempt, content)
        case posts.Notice():
            messages.notice(attempt, content, superseded=superseded)
        case posts.Echo():
            messages.echo(attempt, content)
        case posts.PartialAnswer():
            streaming.show(attempt, content, superseded=superseded)
        case posts.Retraction():
            streaming.retract(attempt, content)
        case Reaction():
            assert isinstance(latest.content, Reaction)
            reactions.react(attempt, content, latest=latest.content)
        case posts.EphemeralMessage():
            reactions.send_ephemeral(attempt, content)
        case posts.OpenRoom():
            rooms.open_room(attempt, content)
        case posts.CloseRoom():
            rooms.close_room(attempt, content)


def _discard(deployment: Deployment, pending: list[Post]) -> None:
    deployment.refresh()  # the cached settings may predate the app
    with suppress(NoCredentials):
        Destination(deployment, pending[0].address)
        raise RetryLater(0)
    for post in pending:
        batch = deployment.store.batch(deployment.clock())
        batch.delete_outgoing(post)
        audit = Audit("discarded", bot=post.content.bot) if isinstance(post.content, Answer) else None
        commit_about(deployment, post, batch, audit)
    log.info("discarded", conversation=pending[0].address.conversation, posts=len(pending))


def _subject(post: Post) -> tuple[str, str]:
    """Return the key under which a later post supersedes an earlier one."""
    content = post.content
    slot = content.slot if isinstance(content, posts.Notice | Answer | posts.PartialAnswer | posts.Retraction) else None
    return post.task, f"reaction {content.message_id}" if isinstance(content, Reaction) else slot or post.id
