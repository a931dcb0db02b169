"""The scopes, events and callback that a Feishu app needs."""

import json

from threadcrew.platforms.feishu import inbound

NEEDED_SCOPES = (
    "im:message:send_as_bot",
    "im:message:readonly",
    "im:message.p2p_msg:readonly",
    "im:message.group_at_msg:readonly",
    "im:message.reactions:write_only",
    "im:resource",
    "im:chat:read",
    "im:chat.members:read",
    "contact:contact.base:readonly",
    "tenant:tenant:readonly",
)
READS_ITSELF = "application:application:self_manage"
OPTIONAL_SCOPES = {
    "im:message.group_msg": "bots hear only mentions in a group, and cannot read it",
    "im:chat:create": "no task room is made",
    "im:chat.members:write_only": "nobody is invited to a task room",
    "contact:user.base:readonly": "some people have no name",
    "contact:user.employee:readonly": "admins and people who have left are not recognised",
    "contact:user.email:readonly": "bots lack authors' e-mail addresses",
    READS_ITSELF: "the app's events cannot be checked",
}
"""The optional scopes, each with what is lost without it."""
EVENTS = (inbound.RECEIVED, inbound.RECALLED, inbound.REACTED, inbound.JOINED, inbound.DEPARTED)
"""Feishu documents no event for an edit, so none is listed."""
CALLBACK = inbound.PRESSED


def for_import() -> str:
    """The scopes as the developer console's batch import takes them."""
    return json.dumps({"scopes": {"tenant": [*NEEDED_SCOPES, *OPTIONAL_SCOPES], "user": []}})
