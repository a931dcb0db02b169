"""Verifies and reads Teams' activities. This is the ingress's hot path, which cannot afford Microsoft's SDK."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

import msgspec

from threadcrew.domain.messages.inbound import InboundMessage, Overheard, Press
from threadcrew.domain.messages.message import Address, Author, Message
from threadcrew.domain.messages.notes import Note
from threadcrew.domain.people.person import as_time_zone
from threadcrew.domain.settings import App, Credentials
from threadcrew.domain.task.commands import parse_button
from threadcrew.platforms import content
from threadcrew.platforms.content import Node, node, nodes, string
from threadcrew.platforms.contract import Inbound
from threadcrew.platforms.events import Amended, Event
from threadcrew.platforms.teams import directory, ids, links, messages
from threadcrew.platforms.teams.activities import Activity, time_of
from threadcrew.platforms.teams.api import Api
from threadcrew.platforms.teams.tokens import CHANNEL, TokenVerifier

_CARD_ACTION, _FILE_CONSENT = "adaptiveCard/action", "fileConsent/invoke"
_TAKEN = {"statusCode": 200, "type": "application/vnd.microsoft.activity.message", "value": ""}
_ERROR = {"code": "BadRequest", "message": "Unknown action.", "innerHttpError": {"statusCode": 400, "body": None}}
_NOT_OURS = {"statusCode": 400, "type": "application/vnd.microsoft.error", "value": _ERROR}
_LONGEST_UPLOAD_INFO = 8000


class TeamsInbound(Inbound):
    def __init__(self, app: App, credentials: Credentials) -> None:
        self._app, self._api = app, Api(credentials)
        self._tokens = TokenVerifier(app.id, credentials.keys_url)

    def is_authentic(self, headers: Mapping[str, str], body: bytes, now: float) -> bool:
        """Check the token and the channel. Azure's other channels have the same issuer, and verify no sender."""
        if (service_url := self._tokens.service_url(headers.get("authorization", ""), now)) is None:
            return False
        fields = _tolerantly(body)
        if not fields:  # nothing will be read from it
            return self._api.is_trusted(service_url)
        is_same_service = string(fields, "serviceUrl").rstrip("/") == service_url.rstrip("/")
        return is_same_service and fields.get("channelId") == CHANNEL and self._api.is_trusted(service_url)

    def read(self, body: bytes) -> Event | None:
        activity, fields = _decoded(body)
        if activity.sender.id == self._app.user_id:
            return None
        match activity.type, activity.name or activity.channel_data.event_type:
            case "invoke", name if name == _CARD_ACTION:
                return self._press(activity, node(node(fields.get("value")).get("action")).get("data"))
            case "invoke", name if name == _FILE_CONSENT:
                return self._consent(activity, node(fields.get("value")))
            case "message", _ if fields.get("value") and not fields.get("text"):  # from an `Action.Submit`
                return self._press(activity, fields["value"])
            case "message", _:
                return self._incoming(activity, fields)
            case "messageUpdate", "editMessage":
                return self._edit(activity, fields)
            case "messageDelete", _:
                gone = self._blank(activity, activity.id)
                return Amended(gone.address, gone.id, time_of(gone.id), activity.at, key=gone.key)
            case "messageReaction", _:
                return self._reacted(activity, nodes(fields.get("reactionsAdded")))
        return None

    def notes(self, body: bytes) -> Sequence[Note]:
        activity, _ = _decoded(body)
        return directory.notes_of(activity, self._address(activity))

    def acknowledge(self, incoming: InboundMessage, *, in_private: bool) -> str:
        """Without this body, Teams tells whoever pressed a button that something went wrong."""
        return json.dumps(_TAKEN) if incoming.press and not incoming.press.handle else ""

    def acknowledge_other(self, body: bytes) -> str:
        return json.dumps(_NOT_OURS) if _tolerantly(body).get("name") == _CARD_ACTION else ""

    def locate(self, link: str) -> Iterator[Message]:
        for installation in self._app.installations:
            if found := links.locate(link, installation):
                yield _message(*found, Author("", ""), time_of(found[1]))

    def _incoming(self, activity: Activity, fields: Node) -> InboundMessage | Overheard | None:
        held, message = messages.read(fields, self._app.user_id), self._blank(activity, activity.id)
        if not (held.text or held.attachments or held.quote or held.forwards or held.is_to_us):
            return None
        zone, address = as_time_zone(string(fields, "localTimezone")), message.address
        message = message.replace(
            author=message.author.replace(time_zone=zone),
            text=held.text,
            quote=held.quote,
            attachments=held.attachments,
            forwards=held.forwards,
            mentions=held.mentions,
            handle=activity.sender.id,
        )
        if message.author.is_app:
            return Overheard(message, (message.author.id,), answers_us=held.is_to_us)
        return InboundMessage(
            message,
            addressed=held.is_to_us or ids.person_in(address) is not None,
            for_another=True,  # whether a message without a mention reaches us depends on an admin's consent
            thread_root=address.thread if address.thread not in ("", message.id) else None,
        )

    def _edit(self, activity: Activity, fields: Node) -> Amended:
        """An edit that lists no attachments says nothing about them. One without text either is marked unread."""
        held, is_whole = messages.read(fields, self._app.user_id), "attachments" in fields
        text = held.text if is_whole or "text" in fields else content.aside("unreadable", "edit")
        edit = Amended(self._address(activity), activity.id, time_of(activity.id), activity.at, text)
        edit = edit.replace(mentions=held.mentions)
        return edit.replace(attachments=held.attachments, forwards=held.forwards) if is_whole else edit

    def _reacted(self, activity: Activity, added: list[Node]) -> Overheard | None:
        emoji = tuple(filter(None, (re.sub("-tone[0-9]$", "", string(each, "type")) for each in added)))
        marked = self._blank(activity, activity.reply_to_id or activity.id)
        return Overheard(marked, emoji=emoji) if emoji and not marked.author.is_app else None

    def _consent(self, activity: Activity, answer: Node) -> InboundMessage | None:
        """Accepting a file is a press of its download button, which also says where to put it."""
        if answer.get("action") != "accept" or not activity.is_personal:
            return None
        if len(place := json.dumps(node(answer.get("uploadInfo")))) > _LONGEST_UPLOAD_INFO:
            raise ValueError("the place for the file is too long")
        return self._press(activity, answer.get("context"), place)

    def _press(self, activity: Activity, data: object, handle: str = "") -> InboundMessage:
        """Who pressed comes from Teams. The button's data comes from their client, and names only a command."""
        message = self._blank(activity, f"press:{activity.sender.author.id}:{activity.id}").replace(id="", order="")
        return InboundMessage(message, press=Press(handle, parse_button(string(data, "value"))))

    def _blank(self, activity: Activity, id_: str) -> Message:
        return _message(self._address(activity), id_, activity.sender.author, activity.at)

    def _address(self, activity: Activity) -> Address:
        return activity.address(self._app.installation(activity.tenant))


def _message(address: Address, id_: str, author: Author, sent_at: float) -> Message:
    return Message(f"{address.installation}:{address.room}:{id_}", id_, address, author, "", sent_at, id_.zfill(20))


def _decoded(body: bytes) -> tuple[Activity, Node]:
    fields = content.decode(body, Node)
    return msgspec.convert(fields, Activity), fields


def _tolerantly(body: bytes) -> Node:
    try:
        return content.decode(body, Node)
    except (ValueError, RecursionError):
        return {}


connect = TeamsInbound
