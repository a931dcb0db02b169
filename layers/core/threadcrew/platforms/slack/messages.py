"""A message as Slack gives it, in an event or in a conversation's history."""

import re
from typing import Annotated

import msgspec

from threadcrew.domain.messages.message import Address, Attachment, Author, Mention, Message, Quote
from threadcrew.domain.record import Record
from threadcrew.platforms import content
from threadcrew.platforms.content import Node, node, nodes, paragraphs, string
from threadcrew.platforms.slack.blocks import BlockReader

Id = Annotated[str, msgspec.Meta(pattern=r"^\w{1,40}$")]
Timestamp = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,12}\.[0-9]{1,7}$")]

_LONGEST_TIMESTAMP = 40
_SAID = (None, "file_share", "thread_broadcast", "bot_message", "me_message")


class SlackMessage(Record, frozen=True):
    ts: Timestamp
    user: Id | None = None
    bot_id: str | None = None
    app_id: str | None = None
    subtype: str | None = None
    thread_ts: Timestamp | None = None
    latest_reply: Timestamp | None = None
    parent_user_id: str | None = None
    client_msg_id: str | None = None
    edited: object = None
    username: object = None
    bot_profile: object = None
    text: object = None
    blocks: object = None
    files: object = None
    attachments: object = None

    @property
    def markup(self) -> str:
        return self.text if isinstance(self.text, str) else ""

    @property
    def is_said(self) -> bool:
        """False for what Slack writes itself, such as that someone has joined or a message was deleted."""
        return self.subtype in _SAID

    @property
    def app_ids(self) -> tuple[str, ...]:
        """Empty for what a person has typed."""
        is_apps = self.bot_id or self.subtype == "bot_message"
        return tuple(filter(None, (self.bot_id, self.app_id, self.user))) if is_apps else ()

    @property
    def has_shares(self) -> bool:
        return any(map(_is_share, nodes(self.attachments)))

    def names(self, bot: str) -> bool:
        """Whether the message's own text mentions this bot. A shared message's text does not count."""
        reader = BlockReader()
        _body(reader, self.markup, self.blocks)
        return Mention("person", bot) in reader.mentions

    def as_message(self, address: Address, bot: str) -> Message:
        reader, attachments = BlockReader(), nodes(self.attachments)[: content.MOST_QUOTATIONS]
        own = [each for each in attachments if not (_is_share(each) or _is_preview(each))]
        text = paragraphs(_body(reader, self.markup, self.blocks), *map(reader.card, own))
        shares = [_shared(reader, each, address.room) for each in attachments if _is_share(each)]
        previews = [_preview(reader, each) for each in attachments if _is_preview(each)]
        quoted = "".join(quote.text + quote.author for quote in (*shares, *previews))
        ours = Mention("person", bot)
        return Message(
            key=f"{address.installation}:{address.room}:{self.ts}",
            id=self.ts,
            address=address,
            author=self._author(),
            text=content.bounded(content.without_mention(text, ours.token)),
            sent_at=float(self.ts),
            order=self.ts.zfill(20),
            quote=next(iter(shares), None),
            attachments=_files(self.files),
            forwards=(*shares[1:], *previews),
            mentions=tuple(each for each in reader.mentions if each != ours or ours.token in quoted),
        )

    def _author(self) -> Author:
        """Return the author. With both a user and a `bot_id`, it is an app's bot or a person using that app."""
        if self.user:
            return Author(self.user, self.user)
        name = self.username if isinstance(self.username, str) else ""
        return Author(self.bot_id or "", name or string(self.bot_profile, "name") or self.bot_id or "", is_app=True)


def as_attachment(file: Node) -> Attachment:
    """Read a file. In a shared channel it has only an id; a snippet may lack a name, and a canvas a download URL."""
    id_, size = string(file, "id"), content.integer(file, "size")
    source = string(file, "url_private_download", "url_private") or id_
    is_voice = string(file, "subtype") == "slack_audio"
    return Attachment(id_, string(file, "name", "title") or id_, string(file, "mimetype"), size, source, is_voice)


def _files(value: object) -> tuple[Attachment, ...]:
    return tuple(as_attachment(file) for file in nodes(value) if string(file, "id") and file.get("mode") != "tombstone")


def _body(reader: BlockReader, markup: str, blocks: object) -> str:
    """Merge `text` and blocks. Beside blocks, `text` is a copy of what was typed, or an app's headline."""
    text, gaps = reader.mrkdwn(markup), len(reader.unreadable)
    shown = reader.blocks(blocks)
    if not (text and shown):
        return text or shown
    if all(block.get("type") == "rich_text" for block in nodes(blocks)):
        return shown if len(reader.unreadable) == gaps else text
    return shown if _words(text) <= _words(shown) else paragraphs(text, shown)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))


def _is_share(attachment: Node) -> bool:
    return bool(attachment.get("is_share") or attachment.get("is_msg_unfurl"))


def _is_preview(attachment: Node) -> bool:
    is_unfurl = attachment.get("is_app_unfurl") or string(attachment, "from_url", "original_url", "app_unfurl_url")
    return bool(is_unfurl) and not _is_share(attachment)


def _shared(reader: BlockReader, share: Node, room: str) -> Quote:
    originals = [node(each.get("message")) for each in nodes(share.get("message_blocks"))]
    blocks = [block for each in originals for block in nodes(each.get("blocks"))] or share.get("blocks")
    cards = [card for each in (share, *originals) for card in nodes(each.get("attachments"))]
    rest = {key: share.get(key) for key in ("pretext", "title", "title_link", "fields", "image_url")}
    text = paragraphs(_body(reader, string(share, "text"), blocks), *map(reader.card, (rest, *cards)))
    files, writer = _files(share.get("files")), string(share, "author_name", "author_subname")
    if not writer and (id_ := string(share, "author_id")):
        writer = reader.mention("writer", id_)
    return Quote(
        content.bounded(text or ("" if files else reader.mrkdwn(string(share, "fallback")))),
        writer,
        string(share, "ts")[:_LONGEST_TIMESTAMP] if share.get("channel_id") == room else "",
        files,
        is_forward=True,
    )


def _preview(reader: BlockReader, unfurl: Node) -> Quote:
    """Return a link preview as a quotation, since its words are a page's and not the author's."""
    site = string(unfurl, "service_name", "from_url", "original_url", "app_unfurl_url")
    return Quote(content.bounded(reader.card(unfurl)), site, is_forward=True)
