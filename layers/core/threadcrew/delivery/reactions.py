"""Reactions, ephemeral messages and typing. These never delay an answer: the sweeper retries one after a long wait."""

from collections.abc import Callable

from threadcrew.delivery.attempt import DeliveryAttempt, Destination
from threadcrew.deployment import Deployment
from threadcrew.domain.messages.posts import MOST_TRIES, EphemeralMessage, Reaction
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task import streaming
from threadcrew.log import log
from threadcrew.platforms.contract import Refused


def react(attempt: DeliveryAttempt, reaction: Reaction, *, latest: Reaction) -> None:
    """Add the new reaction and remove the old one, as two parts, so that a retry repeats only the one that failed.

    `latest` is the task's newest reaction in the outbox. An older one that has failed must not undo it by coming
    late, so only its removal is tried again, and not even that if the latest shows the same status again.
    """
    post, outbound, old = attempt.post, attempt.outbound, reaction.replaces
    is_superseded = latest is not reaction

    def change() -> None:
        if attempt.post.parts_sent == 0:
            outbound.add_reaction(post, reaction.status)
            attempt.post = attempt.post.part_sent()
        if old:
            outbound.remove_reaction(post, old)

    if not post.request_id:
        return attempt.finish()
    is_pending = (is_superseded and post.not_before > 0) or not _try(attempt, change)
    if not (is_pending and is_superseded):
        return None
    if old in (None, latest.status):
        return attempt.finish()
    return attempt.save(attempt.post.replace(parts_sent=1))


def send_ephemeral(attempt: DeliveryAttempt, ephemeral: EphemeralMessage) -> None:
    def tell() -> None:
        decrypted = ephemeral.replace(press=attempt.deployment.secret_store.decrypt_text(ephemeral.press, "press"))
        text = attempt.filter.words(attempt.decrypted(ephemeral.phrase))
        attempt.outbound.send_ephemeral(attempt.post, decrypted, text)

    _try(attempt, tell)


def show_typing(deployment: Deployment, task_id: str) -> None:
    try:
        if (task := deployment.store.tasks.get(task_id)) and streaming.shows_typing(task, deployment.clock()):
            destination = Destination(deployment, task.outlet)
            destination.outbound.show_typing(task.outlet, destination.filter.words(phrase("task.typing")))
    except Exception as error:
        log.warning("typing not shown", task=task_id, error=type(error).__name__)


def _try(attempt: DeliveryAttempt, act: Callable[[], None]) -> bool:
    """Make a best-effort call, and return whether the post has left the outbox."""
    if attempt.wait_s:
        return False
    attempt.check_time()
    try:
        act()
    except Refused as refusal:
        log.warning("reaction or ephemeral message refused", task=attempt.post.task, reason=str(refusal))
    except Exception as error:
        attempt.post = attempt.post.replace(tries=attempt.post.tries + 1)
        if attempt.post.tries < MOST_TRIES:
            attempt.postpone(error)
            return False
        log.warning("reaction or ephemeral message given up", task=attempt.post.task, error=type(error).__name__)
    attempt.finish()
    return True
