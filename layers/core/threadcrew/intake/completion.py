"""Asks a platform for what its event has left out."""

from threadcrew.deployment import Deployment
from threadcrew.domain.messages.inbound import InboundMessage, Overheard
from threadcrew.domain.people.installations import Installation
from threadcrew.log import log
from threadcrew.platforms.contract import Refused, Unauthorized
from threadcrew.platforms.events import Amended
from threadcrew.platforms.http import BRIEF_S


def of_event(deployment: Deployment, event: Overheard | Amended) -> Overheard | Amended | None:
    """Completes a partial edit, deletion, reaction or app's post. A failure that may pass fails the webhook."""
    address = event.address if isinstance(event, Amended) else event.message.address
    if (installation := deployment.installation(address)) is None:
        return None
    lookups = deployment.lookups(installation)
    try:
        if isinstance(event, Amended):
            return lookups.complete_amended(event, BRIEF_S)
        return lookups.complete_overheard(event, BRIEF_S)
    except Unauthorized:
        raise
    except Refused as refusal:
        log.warning("platform did not say", error=str(refusal))
        return event


def of_message(
    deployment: Deployment, installation: Installation, incoming: InboundMessage, within_s: float
) -> InboundMessage:
    """Completes a partial message. If the platform refuses for good, the message keeps its marks of what is unread."""
    try:
        message = deployment.lookups(installation).complete(incoming.message, within_s)
    except Unauthorized:
        raise
    except Refused as refusal:
        log.warning("platform did not say", error=str(refusal))
        message = incoming.message
    return incoming.replace(message=message, is_partial=False)
