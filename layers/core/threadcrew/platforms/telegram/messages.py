"""Reads the content of any kind of Telegram message, and what it replies to."""

from collections.abc import Callable

from threadcrew.domain.messages.message import Attachment, Quote
from threadcrew.platforms import content
from threadcrew.platforms.content import Node, aside, integer, items, lines, link, node, nodes, string
from threadcrew.platforms.telegram.rich_text import TextReader, location

_FILES = {
    "photo": ("photo", "image/jpeg"),
    "document": ("document", ""),
    "animation": ("animation", "video/mp4"),
    "audio": ("audio", "audio/mpeg"),
    "video": ("video", "video/mp4"),
    "video_note": ("video", "video/mp4"),
    "live_photo": ("video", "video/mp4"),
    "voice": ("voice", "audio/ogg"),
    "voice_note": ("voice", "audio/ogg"),
}
"""For each field with a file: the stem of its name and its type, if it comes without."""
_EXTENSIONS = {
    "image/jpeg": ".jpg",
    "video/mp4": ".mp4",
    "audio/ogg": ".ogg",
    "audio/mpeg": ".mp3",
    "audio/mp4": ".m4a",
    "audio/m4a": ".m4a",
    "audio/x-m4a": ".m4a",
    "audio/aac": ".aac",
    "audio/flac": ".flac",
    "audio/wav": ".wav",
    "audio/x-wav": ".wav",
}
_UNREADABLE = ("story", "paid_media", "giveaway", "giveaway_winners")
_ABOUT_A_MESSAGE = frozenset(
    """message_id message_thread_id direct_messages_topic from sender_chat sender_boost_count sender_business_bot
    sender_tag date edit_date business_connection_id chat origin forward_origin forward_from forward_from_chat
    forward_from_message_id forward_signature forward_sender_name forward_date is_topic_message is_automatic_forward
    reply_to_message external_reply quote reply_to_story reply_to_checklist_task_id reply_to_poll_option_id via_bot
    has_protected_content is_from_offline is_paid_post media_group_id author_signature paid_star_count text entities
    caption caption_entities link_preview_options suggested_post_info effect_id show_caption_above_media
    has_media_spoiler reply_markup guest_bot_caller_user guest_bot_caller_chat guest_query_id""".split()  # noqa: SIM905
)
_SERVICE = (
    *("new_chat_", "left_chat_", "delete_chat_", "chat_", "group_chat_", "supergroup_chat_", "channel_chat_"),
    *("forum_topic_", "general_forum_topic_", "video_chat_", "voice_chat_", "migrate_", "pinned_message", "boost_"),
    *("message_auto_delete_", "proximity_alert_", "write_access_", "users_shared", "user_shared", "web_app_data"),
    *("successful_payment", "refunded_payment", "connected_website", "passport_data", "gift", "unique_gift"),
    *("giveaway_created", "giveaway_completed", "checklist_tasks_", "poll_option_", "managed_bot_"),
    *("paid_message_price_", "direct_message_price_"),
    *("suggested_post_approv", "suggested_post_declined", "suggested_post_paid", "suggested_post_refunded"),
)
"""The prefixes of the fields that mark a service message."""


def is_service(message: Node) -> bool:
    has_words = string(message, "text", "caption")
    return not has_words and any(key.startswith(_SERVICE) for key in message)


def read(reader: TextReader, message: Node, *, is_own: bool) -> tuple[str, tuple[Attachment, ...]]:
    """Return a message's text and files. This also reads an `external_reply`, from another topic or chat."""
    words, id_ = reader.words(message, is_own=is_own), string(message, "message_id")
    files = _files(message, id_)
    for number, block in enumerate(reader.media, 1):
        files += _files(block, f"{id_}-{number}")
    kind = next((kind for kind in _DESCRIPTIONS if node(message.get(kind))), None)
    text = lines(words, _DESCRIPTIONS[kind](node(message[kind])) if kind else "")
    unknown = [key for key in message if key not in _ABOUT_A_MESSAGE and message[key]]
    has_words = reader.names_us or string(message, "text", "caption")
    gaps = [key for key in unknown if key in _UNREADABLE] if text or files or has_words else unknown[:1]
    return content.bounded(lines(text, *map(reader.cannot_read, gaps), *_buttons(message))), files


def forward(reader: TextReader, message: Node) -> Quote:
    text, files = read(reader, message, is_own=False)
    return Quote(text, _writer(message), attachments=files, is_forward=True)


def quote(reader: TextReader, replied: Node, reply: Node) -> Quote | None:
    """Return what a reply quotes. `replied` is empty if the original is in another topic or chat."""
    original, excerpt = replied or node(reply.get("external_reply")), node(reply.get("quote"))
    text, files = ("", ()) if is_service(original) else read(reader, original, is_own=False)
    if excerpt:
        text = _with_its_links(reader, excerpt, original)
    if not replied:
        text = text or (reader.cannot_read("story") if reply.get("reply_to_story") else "")
        return Quote(text, _writer(original), attachments=files) if text or files else None
    here = string(reply.get("chat"), "id")
    is_elsewhere = string(replied.get("chat"), "id") not in ("", here)  # the group that a supergroup was has other ids
    id_ = "" if is_elsewhere else string(replied, "message_id")
    return Quote(text, _writer(replied), id_, files, is_excerpt=bool(excerpt))


def name_of(someone: object) -> str:
    """Return the name of a user, a contact or a chat."""
    return f"{string(someone, 'first_name')} {string(someone, 'last_name')}".strip() or string(someone, "title")


def _writer(message: Node) -> str:
    """Return the name of a message's author, or for a forward the original's author."""
    origin = node(message.get("forward_origin") or message.get("origin"))
    if not origin:
        return name_of(message.get("sender_chat") or message.get("from"))
    name = name_of(origin.get("sender_user") or origin.get("sender_chat") or origin.get("chat"))
    return link(name or string(origin, "sender_user_name"), string(origin, "author_signature"))


def _with_its_links(reader: TextReader, excerpt: Node, original: Node) -> str:
    """Read a quoted excerpt, with its hidden links from the original. Telegram keeps only styles in it."""
    start, entities = integer(excerpt, "position"), nodes(excerpt.get("entities"))
    for entity in nodes(original.get("entities") or original.get("caption_entities")):
        offset = integer(entity, "offset") - start
        if entity.get("type") == "text_link" and (end := offset + integer(entity, "length")) > 0:
            entities.append(entity | {"offset": max(offset, 0), "length": end - max(offset, 0)})
    return content.bounded(reader.words(excerpt | {"entities": entities}, is_own=False))


def _files(holder: Node, number: str) -> tuple[Attachment, ...]:
    """Return the files, once each. An animation is also a document, and a photo's last size is its largest."""
    files: dict[str, Attachment] = {}
    for field, (stem, usual_type) in _FILES.items():
        file = (items(holder.get(field)) or [holder.get(field)])[-1]
        if id_ := string(file, "file_id"):
            media_type = string(file, "mime_type") or usual_type
            extension = _EXTENSIONS.get(media_type) or _EXTENSIONS.get(usual_type, "")
            name = string(file, "file_name") or f"{stem}-{number or 0}{extension}"
            files.setdefault(id_, Attachment(id_, name, media_type, integer(file, "file_size"), id_, stem == "voice"))
    return tuple(files.values())


def _buttons(message: Node) -> list[str]:
    rows = items(node(message.get("reply_markup")).get("inline_keyboard"))
    return [aside("Button", link(string(each, "text"), string(each, "url"))) for row in rows for each in nodes(row)]


def _poll(poll: Node) -> str:
    options = (
        f"- {string(each, 'text')} (votes: {integer(each, 'voter_count')})" for each in nodes(poll.get("options"))
    )
    return lines(aside("Poll", string(poll, "question")), string(poll, "description"), *options)


def _checklist(checklist: Node) -> str:
    tasks = nodes(checklist.get("tasks"))
    boxes = (f"- [{'x' if task.get('completion_date') else ' '}] {string(task, 'text')}" for task in tasks)
    return lines(aside("Checklist", string(checklist, "title")), *boxes)


def _venue(venue: Node) -> str:
    return lines(
        aside("Venue", f"{string(venue, 'title')}, {string(venue, 'address')}"), location(venue.get("location"))
    )


_DESCRIPTIONS: dict[str, Callable[[Node], str]] = {
    "sticker": lambda sticker: aside("Sticker", string(sticker, "emoji")),
    "poll": _poll,
    "checklist": _checklist,
    "venue": _venue,  # it comes with a `location` too
    "location": location,
    "contact": lambda contact: aside("Contact", f"{name_of(contact)}, {string(contact, 'phone_number')}"),
    "dice": lambda dice: aside("Dice", f"{string(dice, 'emoji')} {string(dice, 'value')}"),
    "game": lambda game: lines(aside("Game", string(game, "title")), string(game, "description")),
    "invoice": lambda invoice: lines(aside("Invoice", string(invoice, "title")), string(invoice, "description")),
}
