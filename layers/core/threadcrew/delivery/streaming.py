"""Streams a partial answer into one message. Any update may be skipped, since the answer has all the text."""

from contextlib import suppress

from threadcrew.delivery import pressure
from threadcrew.delivery.attempt import DeliveryAttempt, Skipped
from threadcrew.domain.messages.posts import PartialAnswer, Posted, Retraction, Slot
from threadcrew.log import log
from threadcrew.platforms.contract import Part, RateLimited, Refused, Sent, Unauthorized

_NO_MESSAGE = Slot("", "")
_IN_DOUBT = "\0"
"""Marks a native stream whose content is unknown. No text begins with it, so nothing more is appended."""


def show(attempt: DeliveryAttempt, content: PartialAnswer, *, superseded: bool) -> None:
    post, known = attempt.post, attempt.slot(content.slot)
    is_limited = pressure.lasts_s(attempt.deployment, post) or (known and attempt.deployment.clock() < known.not_before)
    if (superseded or is_limited or not attempt.destination.is_linked) and not post.in_doubt:
        return attempt.finish()
    try:
        cleaned, part = attempt.filter.partial_answer(content)
        slot = _extend(attempt, cleaned, part, known) if known else _begin(attempt, cleaned, part)
    except Skipped:
        return attempt.finish()
    except Refused as refusal:
        log.warning("streamed post refused", task=post.task, reason=str(refusal))
        return attempt.finish()
    attempt.batch.put_slot(post.task, content.slot, slot)
    if slot.message_id and not (known and known.message_id):
        attempt.batch.put_posted(post.address, slot.message_id, Posted(post.task))
    return attempt.finish()


def retract(attempt: DeliveryAttempt, content: Retraction) -> None:
    replace(attempt, content.slot, None)
    attempt.finish()


def replace(attempt: DeliveryAttempt, name: str, part: object) -> str | None:
    """Replace the partial answer with a part, and return its id. If that cannot be done, delete the partial answer.

    A part does not wait for a rate limit. It is then posted anew, and a retraction deletes the partial answer.
    """
    post, outbound, slot = attempt.post, attempt.outbound, attempt.slot(name)
    if slot is None or not slot.message_id:
        return None

    def act() -> bool:
        if slot.streamed is not None:
            outbound.end_stream(post, slot)
        if isinstance(part, Part):
            try:
                outbound.edit(post, slot.message_id, part)
                return True
            except Unauthorized:
                raise
            except Refused as refusal:
                log.warning("streamed post not replaced", task=post.task, reason=str(refusal))
        outbound.delete(post, slot.message_id)
        return False

    try:
        with suppress(Refused):
            if attempt.call(act, may_skip=part is not None):
                return attempt.id_of(Sent(slot.message_id, slot.order))
    except Skipped:
        attempt.batch.put_slot(post.task, left := f"{name}-left", slot)
        attempt.follow_with(Retraction(left))
    attempt.post = attempt.post.replace(parts_sent=0)
    attempt.batch.put_slot(post.task, name, _NO_MESSAGE)
    return None


def _begin(attempt: DeliveryAttempt, content: PartialAnswer, part: Part) -> Slot:
    outbound = attempt.outbound

    def show() -> Slot:
        return outbound.stream(attempt.post, content, None) or at(outbound.send(attempt.post, part))

    def look() -> Slot | None:
        found = outbound.find(attempt.post, part)
        return at(found).replace(streamed=content.text) if found else None

    def at(sent: str | Sent) -> Slot:
        return attempt.slot_at(attempt.id_of(sent))

    return attempt.call(show, look, may_skip=True)


def _extend(attempt: DeliveryAttempt, content: PartialAnswer, part: Part, slot: Slot) -> Slot:
    """Update the partial answer. Errors are ignored, since the final answer replaces it anyway."""
    post, outbound = attempt.post, attempt.outbound
    attempt.check_time()
    try:
        if streamed := outbound.stream(post, content, slot):
            return streamed
        if slot.streamed is not None:
            outbound.end_stream(post, slot)
            slot = slot.replace(streamed=None)
        if slot.message_id:
            outbound.edit(post, slot.message_id, part)
    except RateLimited as limited:
        pressure.note(attempt.deployment, post, limited.retry_after_s, leaves_stale=False)
        return slot.replace(not_before=attempt.deployment.clock() + limited.retry_after_s)
    except Exception as error:
        log.warning("streamed post not extended", task=post.task, error=type(error).__name__)
        return slot if slot.streamed is None else slot.replace(streamed=_IN_DOUBT)
    return slot
