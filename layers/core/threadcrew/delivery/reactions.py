"""Reactions, whispers and typing. None ever holds up an answer: one that has to wait long is left to the sweeper."""

from collections.abc import Callable

from threadcrew.delivery.attempt import Channel, Errand
from threadcrew.deployment import Deployment
from threadcrew.domain.messages.posts import MOST_TRIES, Reaction, Whisper
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task import streaming
from threadcrew.log import log
from threadcrew.platforms.contract import Refused


def react(errand: Errand, reaction: Reaction, *, latest: Reaction) -> None:
    """Adds the new reaction and removes the old one, as two parts, so that a retry repeats only the one that failed.

    `latest` is the task's newest reaction in the outbox. An older one that has failed must not undo it by coming
    late, so only its removal is tried again, and not even that if the latest shows the same status again.
    """
    post, outbound, old = errand.post, errand.outbound, reaction.replaces
    is_superseded = latest is not reaction

    def change() -> None:
        if errand.post.parts_sent == 0:
            outbound.add_reaction(post, reaction.status)
            errand.post = errand.post.part_sent()
        if old:
            outbound.remove_reaction(post, old)

    if not post.request_id:
        return errand.finish()
    is_pending = (is_superseded and post.not_before > 0) or not _try(errand, change)
    if not (is_pending and is_superseded):
        return None
    if old in (None, latest.status):
        return errand.finish()
    return errand.save(errand.post.but(parts_sent=1))


def whisper(errand: Errand, sealed: Whisper) -> None:
    def tell() -> None:
        opened = sealed.but(press=errand.deployment.vault.unseal_text(sealed.press, "press"))
        errand.outbound.whisper(errand.post, opened, errand.filter.words(errand.opened(sealed.phrase)))

    _try(errand, tell)


def show_typing(deployment: Deployment, task_id: str) -> None:
    try:
        if (task := deployment.store.task(task_id)) and streaming.shows_typing(task, deployment.clock()):
            channel = Channel(deployment, task.outlet)
            channel.outbound.show_typing(task.outlet, channel.filter.words(phrase("task.typing")))
    except Exception as error:
        log.warning("typing not shown", task=task_id, error=type(error).__name__)


def _try(errand: Errand, act: Callable[[], None]) -> bool:
    """Returns whether the post has left the outbox."""
    if errand.wait_s:
        return False
    errand.check_time()
    try:
        act()
    except Refused as refusal:
        log.warning("gesture refused", task=errand.post.task, reason=str(refusal))
    except Exception as error:
        errand.post = errand.post.but(tries=errand.post.tries + 1)
        if errand.post.tries < MOST_TRIES:
            errand.postpone(error)
            return False
        log.warning("gesture given up", task=errand.post.task, error=type(error).__name__)
    errand.finish()
    return True
