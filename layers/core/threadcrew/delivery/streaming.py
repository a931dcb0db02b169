"""An answer that grows in place. A preview's first showing is made sure of, and any later one may be skipped."""

from contextlib import suppress

from threadcrew.delivery.attempt import Errand
from threadcrew.domain.messages.posts import Posted, Preview, Retraction, Slot
from threadcrew.log import log
from threadcrew.platforms.contract import Part, RateLimited, Refused, Unauthorized

_NO_MESSAGE = Slot("", "")
_IN_DOUBT = "\0"
"""No preview begins with it, so none is appended to a stream of which we do not know how far it got."""


def preview(errand: Errand, content: Preview, *, superseded: bool) -> None:
    post, known = errand.post, errand.slot(content.slot)
    is_skipped = superseded or not errand.channel.is_linked or (known and errand.deployment.clock() < known.not_before)
    if is_skipped and not post.in_doubt:
        return errand.finish()
    try:
        cleaned, part = errand.filter.preview(content)
        slot = _extend(errand, cleaned, part, known) if known else _begin(errand, cleaned, part)
    except Refused as refusal:
        log.warning("preview refused", task=post.task, reason=str(refusal))
        return errand.finish()
    errand.batch.put_slot(post.task, content.slot, slot)
    if slot.message_id and not (known and known.message_id):
        errand.batch.put_posted(post.address, slot.message_id, Posted(post.task))
    return errand.finish()


def retract(errand: Errand, content: Retraction) -> None:
    replace(errand, content.slot, None)
    errand.finish()


def replace(errand: Errand, name: str, part: object) -> str | None:
    """Puts a part in a preview's place, and returns its id. What cannot stand there takes the preview away."""
    post, outbound, slot = errand.post, errand.outbound, errand.slot(name)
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
                log.warning("preview not replaced", task=post.task, reason=str(refusal))
        outbound.delete(post, slot.message_id)
        return False

    with suppress(Refused):
        if errand.call(act):
            return slot.message_id
    errand.post = errand.post.but(parts_sent=0)
    errand.batch.put_slot(post.task, name, _NO_MESSAGE)
    return None


def _begin(errand: Errand, content: Preview, part: Part) -> Slot:
    outbound = errand.outbound

    def show() -> Slot:
        return outbound.stream(errand.post, content, None) or at(outbound.send(errand.post, part))

    def look() -> Slot | None:
        found = outbound.find(errand.post, part)
        return at(found).but(streamed=content.text) if found else None

    def at(message_id: str) -> Slot:
        return Slot(message_id, outbound.order(message_id))

    return errand.call(show, look)


def _extend(errand: Errand, content: Preview, part: Part, slot: Slot) -> Slot:
    """The answer replaces all of it in the end, so whatever goes wrong here is let go."""
    post, outbound = errand.post, errand.outbound
    errand.check_time()
    try:
        if streamed := outbound.stream(post, content, slot):
            return streamed
        if slot.streamed is not None:
            outbound.end_stream(post, slot)
            slot = slot.but(streamed=None)
        if slot.message_id:
            outbound.edit(post, slot.message_id, part)
    except RateLimited as limited:
        return slot.but(not_before=errand.deployment.clock() + limited.retry_after_s)
    except Exception as error:
        log.warning("preview not extended", task=post.task, error=type(error).__name__)
        return slot if slot.streamed is None else slot.but(streamed=_IN_DOUBT)
    return slot
