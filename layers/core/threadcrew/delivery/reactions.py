"""Reactions, ephemeral messages and typing. These never delay an answer: the sweeper retries one after a long wait."""

from collections.abc import Callable
from contextlib import suppress

from threadcrew.delivery import pressure
from threadcrew.delivery.attempt import DeliveryAttempt, Destination
from threadcrew.deployment import Deployment
from threadcrew.domain.files.file import File
from threadcrew.domain.messages.posts import MOST_TRIES, EphemeralMessage, Notice, Post, Reaction
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task import streaming
from threadcrew.domain.task.effects import Elsewhere
from threadcrew.files import storage
from threadcrew.log import log
from threadcrew.platforms.chat_moves import ChatMoved
from threadcrew.platforms.contract import NotPrivateHere, RateLimited, Refused, Upload
from threadcrew.store import retrying
from threadcrew.tasks import direct_notices


def react(attempt: DeliveryAttempt, reaction: Reaction, *, latest: Reaction) -> None:
    """Add the new reaction and remove the old one, as two parts, so that a retry repeats only the one that failed.

    `latest` is the task's newest reaction in the outbox. An older one that has failed must not undo it by coming
    late, so only its removal is tried again, and not even that if the latest shows the same status again.
    """
    post, outbound, old = attempt.post, attempt.outbound, reaction.replaces
    is_superseded = latest is not reaction

    def change() -> None:
        if attempt.post.parts_sent == 0:
            if not old and (wait_s := pressure.lasts_s(attempt.deployment, post)):
                raise RateLimited(wait_s)
            if _is_unshown(attempt.post):
                attempt.save(attempt.post.replace(in_doubt=True))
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


def without_unshown(deployment: Deployment, pending: list[Post]) -> list[Post]:
    """Under pressure, drop each reaction that has not shown before the next came, which then need not remove it."""
    kept, last = {post.id: post for post in pending}, dict[tuple[str, str], Post]()
    for post in pending:
        if not (isinstance(post.content, Reaction) and pressure.lasts_s(deployment, post)):
            continue
        earlier = last.get(subject := (post.task, post.content.message_id))
        if earlier and _is_unshown(earlier) and isinstance(unshown := earlier.content, Reaction):
            shown = None if unshown.replaces is post.content.status else unshown.replaces
            if post.content.replaces is unshown.status:
                batch = deployment.store.batch(deployment.clock())
                batch.delete_outgoing(kept.pop(earlier.id))
                kept[post.id] = batch.put_outgoing(post.replace(content=post.content.replace(replaces=shown)))
                retrying(batch.commit)
        last[subject] = kept[post.id]
    return list(kept.values())


def _is_unshown(post: Post) -> bool:
    """Whether a reaction has been tried, and has met nothing but rate limits."""
    return post.not_before > 0 and not (post.parts_sent or post.failures or post.in_doubt)


def send_ephemeral(attempt: DeliveryAttempt, ephemeral: EphemeralMessage) -> None:
    """Show a message to its person alone: in the room if the platform can, and otherwise in their direct chat."""
    post, signals = attempt.post, []

    def tell() -> None:
        decrypted = ephemeral.replace(press=attempt.deployment.secret_store.decrypt_text(ephemeral.press, "press"))
        if ephemeral.file and _hand_over(attempt, decrypted.press, ephemeral.file):
            return
        text = attempt.filter.words(attempt.decrypted(ephemeral.phrase))
        if not ephemeral.file or attempt.destination.platform.has_ephemeral_links:
            with suppress(NotPrivateHere):
                attempt.outbound.send_ephemeral(post, decrypted, text)
                return
        signals.append(attempt.batch.send(direct_notices.for_person(post.address, ephemeral.person, ephemeral.phrase)))

    def tell_the_room() -> None:
        signals.append(attempt.batch.send(Elsewhere(post.address, Notice(phrase("private.not_shown")))))

    _try(attempt, tell, if_lost=tell_the_room)
    attempt.deployment.send(signals)


def _hand_over(attempt: DeliveryAttempt, press: str, file: File) -> bool:
    """Send a file to the person who has accepted it. Return False if they must get its link instead."""
    if not (attempt.can_upload(file) and attempt.deployment.store.files.get(file.id)):
        return False
    try:
        with storage.checked_copy(attempt.deployment.blobs, file) as content:
            upload = Upload(attempt.filter.clean(file.name), file.media_type, file.size, content)
            attempt.outbound.hand_over(attempt.post, press, upload)
    except (Refused, storage.Damaged) as refusal:
        log.warning("upload refused", task=attempt.post.task, reason=str(refusal))
        return False
    return True


def show_typing(deployment: Deployment, task_id: str) -> None:
    try:
        if (task := deployment.store.tasks.get(task_id)) and streaming.shows_typing(task, deployment.clock()):
            destination = Destination(deployment, task.outlet)
            destination.outbound.show_typing(task.outlet, destination.filter.words(phrase("task.typing")))
    except Exception as error:
        log.warning("typing not shown", task=task_id, error=type(error).__name__)


def _try(attempt: DeliveryAttempt, act: Callable[[], None], if_lost: Callable[[], None] = lambda: None) -> bool:
    """Make a best-effort call, and return whether the post has left the outbox."""
    if attempt.wait_s:
        return False
    attempt.check_time()
    was_in_doubt = attempt.post.in_doubt
    try:
        act()
    except Refused as refusal:
        log.warning("reaction or ephemeral message refused", task=attempt.post.task, reason=str(refusal))
        if_lost()
    except Exception as error:
        attempt.post = attempt.post.replace(tries=attempt.post.tries + 1)
        is_in_vain = isinstance(error, ChatMoved) and not attempt.destination.is_linked
        if (attempt.post.tries < MOST_TRIES and not is_in_vain) or attempt.waits_out(error):
            attempt.postpone(error, in_doubt=was_in_doubt)
            return False
        log.warning("reaction or ephemeral message given up", task=attempt.post.task, error=type(error).__name__)
        if_lost()
    attempt.finish()
    return True
