"""Asks a platform for what its event has left out. If it refuses for good, the event is taken as it came."""

from collections.abc import Callable
from typing import TypeVar

from threadcrew.deployment import Deployment
from threadcrew.domain.messages.inbound import InboundMessage, Overheard
from threadcrew.domain.messages.message import Author, Message
from threadcrew.domain.people.installations import Installation
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task.task import task_id
from threadcrew.intake.authorization import asking
from threadcrew.log import log
from threadcrew.platforms.contract import Refused, Unauthorized
from threadcrew.platforms.events import Amended
from threadcrew.platforms.http import BRIEF_S

T = TypeVar("T")
Given = TypeVar("Given")


def of_message(
    deployment: Deployment, installation: Installation, incoming: InboundMessage, within_s: float
) -> InboundMessage:
    """Completes a partial message, or raises `LookupFailed`."""
    given = incoming.message
    message = _ask(lambda: deployment.lookups(installation).complete(given, within_s), given)
    return incoming.replace(message=message, is_partial=False)


def of_event(deployment: Deployment, event: Overheard | Amended) -> Overheard | Amended | None:
    """Completes a partial edit, deletion, reaction or app's post, or raises `LookupFailed`."""
    address = event.address if isinstance(event, Amended) else event.message.address
    if (installation := deployment.installation(address)) is None:
        return None
    lookups = deployment.lookups(installation)
    if isinstance(event, Overheard):
        return _ask(lambda: lookups.complete_overheard(event, BRIEF_S), event)
    request = _request_of(deployment, event)
    placed = event.replace(address=request.address, sent_at=request.sent_at) if request else event
    if request and event.text is None:
        return placed
    return _ask(lambda: lookups.complete_amended(placed, BRIEF_S), placed)


def _request_of(deployment: Deployment, event: Amended) -> Message | None:
    """Returns our record of the amended message, if it was a request. Deleting one then needs no look-up."""
    id_ = task_id(Message(event.key, event.id, event.address, Author("", ""), "", 0, ""))
    envelope = deployment.store.tasks.envelopes([id_]).get(id_) if event.key else None
    is_here = envelope and envelope.message.address.installation == event.address.installation
    return envelope.message if envelope and is_here else None


def _ask(look_up: Callable[[], T], given: Given) -> T | Given:
    with asking(phrase("lookup.content")):
        try:
            return look_up()
        except Unauthorized:
            raise
        except Refused as refusal:
            log.warning("platform did not say", error=str(refusal))
            return given
