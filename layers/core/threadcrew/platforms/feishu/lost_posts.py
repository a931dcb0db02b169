"""Searches the history for a post whose response was lost, since Feishu keeps an idempotency key for only an hour."""

from collections.abc import Iterator
from itertools import takewhile

from threadcrew.domain.messages.posts import Post
from threadcrew.domain.settings import App
from threadcrew.platforms.content import string
from threadcrew.platforms.contract import Upload
from threadcrew.platforms.feishu import reads
from threadcrew.platforms.feishu.messages import FeishuMessage
from threadcrew.platforms.http import decoded

_CLOCK_SKEW_S = 5


def ours_since(get: reads.Get, post: Post, chat_id: str, app: App) -> Iterator[FeishuMessage]:
    """Our messages since the post was made: those in its thread, and then those that may have gone to its chat."""
    root = reads.message(get, post.address.thread)[:1] if post.address.thread else []
    histories = [reads.replies_to(get, each) for each in root]
    histories += [reads.in_chat(get, chat_id, None)] if chat_id else []
    for pages in histories:
        said = (each for page in pages for each in page.said)
        recent = takewhile(lambda each: each.sent_at >= post.created_at - _CLOCK_SKEW_S, said)
        yield from (each for each in recent if each.sender.is_us(app))


def has_marker(message: FeishuMessage, marker: str) -> bool:
    return marker in string(message.body, "content")


def may_show(message: FeishuMessage, upload: Upload) -> bool:
    """Whether a message may be this upload. A file is matched by name, and an image or audio only by type."""
    if message.deleted:
        return False
    if message.msg_type == "file":
        return decoded(string(message.body, "content"), dict[str, object]).get("file_name") == upload.name
    return message.msg_type in ("image", "audio") and upload.media_type.startswith(message.msg_type)
