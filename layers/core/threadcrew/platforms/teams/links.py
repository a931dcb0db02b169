"""Links to messages, as Teams' "Copy link" gives them. A personal chat's messages have none."""

import re
from urllib.parse import parse_qs, quote, unquote, urlencode, urlsplit

from threadcrew.domain.messages.message import Address, Message, place_of
from threadcrew.platforms.teams import MANIFEST, ids


def locate(link: str, installation: str) -> tuple[Address, str] | None:
    """The conversation and the id of the message that a link leads to in this installation."""
    if not re.match(MANIFEST.message_links, link):
        return None
    parts = urlsplit(link)
    conversation, id_ = parts.path.split("/")[3:5]
    query = {name: values[0] for name, values in parse_qs(parts.query).items()}
    room, tenant = ids.shared_address(installation, unquote(conversation)), place_of(installation)
    thread = query.get("parentMessageId", id_) if ids.is_channel(room) else ""
    is_here = query.get("tenantId", tenant).lower() == tenant and re.fullmatch(MANIFEST.typed_room_ids, room.room)
    return (room.replace(thread=thread), id_) if is_here and re.fullmatch("[0-9]*", thread + id_) else None


def link(message: Message) -> str:
    address = message.address
    if ids.person_in(address) or not message.id.isdecimal():
        return ""
    in_channel = {"tenantId": place_of(address.installation), "parentMessageId": address.thread or message.id}
    query = urlencode(in_channel if ids.is_channel(address) else {"context": '{"contextType":"chat"}'})
    return f"https://teams.microsoft.com/l/message/{quote(ids.room_id(address), safe='')}/{message.id}?{query}"
