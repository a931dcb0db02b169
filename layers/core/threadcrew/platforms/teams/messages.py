"""Reads what a Teams message holds: its words, quotations, cards and files."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from threadcrew.domain.messages.message import Attachment, Mention, Quote
from threadcrew.platforms import content, http
from threadcrew.platforms.content import Node, node, nodes, string
from threadcrew.platforms.teams import ADAPTIVE_CARD, card_text, html_tree
from threadcrew.platforms.teams.rich_text import TextReader

_FILE = "application/vnd.microsoft.teams.file.download.info"
_MOST_ATTACHMENTS = 100
_LONGEST_URL = 4000
_SURELY_WHOLE_BELOW = 190  # a preview has about 200 characters


class Content(NamedTuple):
    text: str
    quote: Quote | None
    forwards: tuple[Quote, ...]
    attachments: tuple[Attachment, ...]
    mentions: tuple[Mention, ...]
    is_to_us: bool
    """It mentions us, or replies to a post of ours."""


def read(activity: Node, us: str) -> Content:
    entities, attached = nodes(activity.get("entities")), nodes(activity.get("attachments"))
    reader, text = TextReader(entities, us), string(activity, "text")
    html = next((each for each in attached if each.get("contentType") == "text/html" and string(each, "content")), None)
    if markup := string(html, "content") or (text if activity.get("textFormat") == "xml" else ""):
        words = reader.rich(html_tree.parse(markup))
    else:
        words = reader.plain(text)
    parts = [each for each in attached if each is not html and not _is_described(reader, each)]
    files, cards, gaps = list[Attachment](), list[Quote](), list[str]()
    for part in parts[:_MOST_ATTACHMENTS]:
        if file := _file(part, string(activity, "id"), len(files) + 1):
            files.append(file)
        elif card := _card(reader, part):
            cards.append(Quote(content.bounded(card), is_forward=True))
        else:
            gaps.append(_kind(part))
    gaps += [*_missing(reader.placeholders, parts), *["attachment"] * (len(parts) > _MOST_ATTACHMENTS)]
    replies = [node(each.get("quotedReply")) for each in entities if each.get("type") == "quotedReply"]
    quotations = [*(_marked(reader, each) for each in _quotations(reader, replies)), *cards]
    gaps += ["quotation"] * (len(quotations) > content.MOST_QUOTATIONS)
    quote = next((each for each in quotations if not each.is_forward), None)
    forwards = tuple(each for each in quotations[: content.MOST_QUOTATIONS] if each is not quote)
    words = content.lines(words, *map(reader.cannot_read, dict.fromkeys(gaps)))
    is_to_us = reader.names_us or us in (*reader.replied_to, *(string(each, "senderId") for each in replies))
    return Content(words, quote, forwards, tuple(files), reader.mentions, is_to_us)


def _quotations(reader: TextReader, entities: list[Node]) -> Iterator[Quote]:
    """A reply comes as an entity, in the HTML, or both. It has only the beginning of a long original."""
    replies = {string(reply, "messageId")[:100]: reply for reply in entities}
    for quote in reader.quotations:
        if quote.is_forward or not replies.pop(quote.message_id, {}).get("isReplyDeleted"):
            yield quote
    for id_, reply in replies.items():
        if not reply.get("isReplyDeleted"):
            yield Quote(content.bounded(string(reply, "preview")), string(reply, "senderName"), id_, is_preview=True)


def _marked(reader: TextReader, quote: Quote) -> Quote:
    """Marks what a quotation may lack. Intake replaces a preview with the original, if that has reached us."""
    if not quote.text:
        return quote.replace(text=reader.cannot_read("quotation"))
    is_cut = quote.is_preview and (len(quote.text) >= _SURELY_WHOLE_BELOW or quote.text.endswith(("…", "...")))
    return quote.replace(text=content.lines(quote.text, reader.cannot_read("rest_of_quotation"))) if is_cut else quote


def _is_described(reader: TextReader, part: Node) -> bool:
    is_empty_text = part.get("contentType") == "text/html" and not part.get("content") and not part.get("contentUrl")
    return is_empty_text or (string(part, "contentUrl") or None) in reader.described


def _file(part: Node, message_id: str, number: int) -> Attachment | None:
    """A file has an address that needs no token. An image or a voice note has one at Teams' service."""
    media_type, details = string(part, "contentType").lower()[:100], part.get("content")
    family, _, form = media_type.partition("/")
    url = string(details, "downloadUrl") if media_type == _FILE else string(part, "contentUrl")
    if not (media_type == _FILE or family in ("image", "audio", "video")) or not 0 < len(url) <= _LONGEST_URL:
        return None
    id_ = hashlib.sha256(f"{message_id}:{string(details, 'uniqueId') or url}".encode()).hexdigest()[:32]
    if media_type == _FILE:
        return Attachment(id_, string(part, "name") or f"file-{message_id}-{number}", source=url)
    is_voice, extension = family == "audio" and not part.get("name"), f".{form}" if form.isalnum() else ""
    name = string(part, "name") or f"{'voice' if is_voice else family}-{message_id}-{number}{extension}"
    return Attachment(id_, name, media_type, source=url, is_voice=is_voice)


def _card(reader: TextReader, part: Node) -> str:
    card = part.get("content")
    if isinstance(card, str):
        with suppress(http.ResponseUnreadable):
            card = http.decoded(card, Node)
    if part.get("contentType") == ADAPTIVE_CARD:
        return card_text.adaptive(reader, card, "AdaptiveCard")
    return card_text.simple(reader, card) if part.get("contentType") in card_text.SIMPLE else ""


def _kind(part: Node) -> str:
    """Names a part that only Microsoft Graph would give, such as a channel's file or a code snippet."""
    media_type = string(part, "contentType")
    if media_type in (_FILE, "reference"):
        return "file"
    return media_type.rpartition(".")[2] if "vnd." in media_type else media_type.partition("/")[0] or "attachment"


def _missing(placeholders: list[str], parts: list[Node]) -> Iterator[str]:
    """The kinds of the parts that the HTML shows, and for which the activity has no attachment."""
    images = sum(string(part, "contentType").startswith("image/") for part in parts)
    if placeholders.count("image") > images:
        yield "image"
    others = [kind for kind in placeholders if kind != "image"]
    if len(others) > len(parts) - images:
        yield from others
