"""Works through a conversation's pending posts, in order."""

from collections.abc import Callable
from contextlib import suppress
from math import ceil

from threadcrew.delivery import messages, reactions, rooms, streaming
from threadcrew.delivery.attempt import Channel, Closed, DeliveryAttempt, NotYet, commit_about
from threadcrew.deployment import Deployment
from threadcrew.domain.audit import Audit
from threadcrew.domain.messages.posts import (
    Answer,
    CloseRoom,
    Echo,
    EphemeralMessage,
    Notice,
    OpenRoom,
    PartialAnswer,
    Post,
    Reaction,
    Retraction,
)
from threadcrew.domain.task.effects import FlushOutbox
from threadcrew.log import log

_LONGEST_WAIT_S = 900
_BRIEF_WAIT_S = 1


def flush_outbox(deployment: Deployment, flush: FlushOutbox, receipt: str, seconds_left: Callable[[], float]) -> bool:
    """Returns whether the nudge is spent. If not, it has been told when to come again."""
    if flush.typing:
        reactions.show_typing(deployment, flush.typing)
        return True
    try:
        _deliver(deployment, flush.conversation, seconds_left)
    except NotYet as held_up:
        wait_s = held_up.wait_s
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
        channel = Channel(deployment, pending[0].address)
    except Closed:
        return _discard(deployment, pending)
    latest, waits = {_subject(post): post for post in pending}, []
    for post in pending:
        attempt = DeliveryAttempt(deployment, channel, post, seconds_left)
        _run(attempt, latest[_subject(post)])
        waits.append(attempt.wait_s)
    if brief := [wait_s for wait_s in waits if 0 < wait_s <= _BRIEF_WAIT_S]:
        raise NotYet(max(brief))
    return None


def _run(attempt: DeliveryAttempt, latest: Post) -> None:
    """`latest` is the newest pending post about the same subject."""
    superseded = latest.id != attempt.post.id
    match content := attempt.post.content:
        case Answer():
            messages.answer(attempt, content)
        case Notice():
            messages.notice(attempt, content, superseded=superseded)
        case Echo():
            messages.echo(attempt, content)
        case PartialAnswer():
            streaming.preview(attempt, content, superseded=superseded)
        case Retraction():
            streaming.retract(attempt, content)
        case Reaction():
            assert isinstance(latest.content, Reaction)
            reactions.react(attempt, content, latest=latest.content)
        case EphemeralMessage():
            reactions.send_ephemeral(attempt, content)
        case OpenRoom():
            rooms.open_room(attempt, content)
        case CloseRoom():
            rooms.close_room(attempt, content)


def _discard(deployment: Deployment, posts: list[Post]) -> None:
    deployment.refresh()  # it may be this function that has not heard of the app yet
    with suppress(Closed):
        Channel(deployment, posts[0].address)
        raise NotYet(0)
    for post in posts:
        batch = deployment.store.batch(deployment.clock())
        batch.delete_outgoing(post)
        audit = Audit("discarded", bot=post.content.bot) if isinstance(post.content, Answer) else None
        commit_about(deployment, post, batch, audit)
    log.info("discarded", conversation=posts[0].address.conversation, posts=len(posts))


def _subject(post: Post) -> tuple[str, str]:
    """A later post about the same subject supersedes an earlier one."""
    content = post.content
    slot = content.slot if isinstance(content, Notice | Answer | PartialAnswer | Retraction) else None
    return post.task, f"reaction {post.request_id}" if isinstance(content, Reaction) else slot or post.id
