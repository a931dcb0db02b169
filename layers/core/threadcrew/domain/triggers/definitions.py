"""Validates a trigger, whether it is configured or made by an owner, and describes it in words."""

import re
from collections.abc import Collection
from typing import NamedTuple

from threadcrew.domain.messages.routing import leading_names
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.triggers import filters
from threadcrew.domain.triggers.posts import MOST_IN_A_ROOM
from threadcrew.domain.triggers.trigger import (
    MAX_REQUEST_CHARS,
    MOST_TRIGGERS,
    NAME,
    AwsEvents,
    Messages,
    Source,
    Trigger,
    Webhook,
)

_HEADER = r"[A-Za-z0-9_-]{1,100}"


class Fault(NamedTuple):
    field: str
    """The field that has to change, such as `when` or `webhook.header`."""
    why: Phrase


def fault(trigger: Trigger) -> Fault | None:
    """Why a trigger cannot be stored, whatever other triggers there are."""
    if not re.fullmatch(NAME, trigger.name):
        return Fault("name", phrase("trigger_fault.name"))
    if len(trigger.request) > MAX_REQUEST_CHARS:
        return Fault("request", phrase("trigger_fault.request_long", limit=MAX_REQUEST_CHARS))
    if trigger.request and not leading_names(trigger.request)[1].strip():
        return Fault("request", phrase("trigger_fault.request_empty"))
    for field, expression in (("when", trigger.when), ("key", trigger.key)):
        if expression and (why := filters.fault(expression)):
            return Fault(field, phrase(f"trigger_fault.{field}", detail=why))
    return _webhook_fault(trigger.source) if isinstance(trigger.source, Webhook) else None


def _webhook_fault(hook: Webhook) -> Fault | None:
    if not re.fullmatch(_HEADER if hook.signature == "hmac" else "", hook.header):
        return Fault("webhook.header", phrase("trigger_fault.webhook_header"))
    if not re.fullmatch(f"({_HEADER})?" if hook.signature in ("hmac", "bearer") else "", hook.id_header):
        return Fault("webhook.id_header", phrase("trigger_fault.webhook_id_header"))
    return None


def fault_among(trigger: Trigger, present: Collection[Trigger], *, is_new: bool = True) -> Fault | None:
    """Why there is no place for a trigger among those that are present. One that is not new replaces its namesake."""
    if is_new and any(each.name == trigger.name for each in present):
        return Fault("name", phrase("trigger_fault.name_taken", name=trigger.name))
    if is_new and len(present) >= MOST_TRIGGERS:
        return Fault("name", phrase("trigger_fault.name_limit", limit=MOST_TRIGGERS))
    room = trigger.address.room_key
    neighbours = (each.source for each in present if each.name != trigger.name and each.address.room_key == room)
    is_full = sum(isinstance(each, Messages) for each in neighbours) >= MOST_IN_A_ROOM
    if is_full and isinstance(trigger.source, Messages):
        return Fault("room", phrase("trigger_fault.room_limit", limit=MOST_IN_A_ROOM))
    return None


def url_of(trigger: Trigger, deployments_url: str) -> str | None:
    return f"{deployments_url}/hooks/{trigger.name}" if isinstance(trigger.source, Webhook) else None


def lacks_secret(trigger: Trigger) -> bool:
    """A webhook without a secret takes no event."""
    return isinstance(trigger.source, Webhook) and not trigger.sealed_secret


def source_in_words(source: Source) -> Phrase:
    match source:
        case Webhook():
            return phrase(f"trigger_source.{source.signature}", header=source.header)
        case AwsEvents():
            return phrase("trigger_source.aws", names=", ".join((*source.rules, *source.topics)))
        case Messages(emoji=emoji) if emoji:
            return phrase("trigger_source.emoji", emoji=emoji)
        case Messages(apps=apps, pattern=pattern):
            key = "people" if not apps else "apps_matching" if pattern else "apps"
            return phrase(f"trigger_source.{key}", apps=", ".join(apps), pattern=pattern)


def has_fixed_person(trigger: Trigger) -> bool:
    """Whether the trigger always runs as one person, and not as whoever posts or reacts."""
    return not isinstance(source := trigger.source, Messages) or (bool(source.apps) and not source.emoji)


def person_in_words(trigger: Trigger) -> Phrase:
    if isinstance(trigger.source, Messages) and not has_fixed_person(trigger):
        return phrase("trigger_person.reacting" if trigger.source.emoji else "trigger_person.writing")
    return phrase("trigger_person.fixed", person=trigger.author.name)


def presented(trigger: Trigger) -> Phrase:
    """All that a person has to see before they confirm a trigger of the room that they are in."""
    lines = [phrase("trigger_line.source", source=source_in_words(trigger.source))]
    if isinstance(trigger.source, Webhook) and trigger.source.id_header:
        lines.append(phrase("trigger_line.id_header", header=trigger.source.id_header))
    lines += [phrase("trigger_line.when", when=trigger.when)] if trigger.when else []
    lines += [phrase("trigger_line.key", value=trigger.key)] if trigger.key else []
    lines += [phrase("trigger_line.room"), phrase("trigger_line.person", person=person_in_words(trigger))]
    key = "trigger_order.with_request" if trigger.request else "trigger_order.for_waits"
    return phrase(key, lines=tuple(lines), request=trigger.request)
