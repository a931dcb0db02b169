"""The calls with which look-ups and the archive read Feishu's messages and chats."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import msgspec

from threadcrew.domain.record import Record
from threadcrew.platforms import content, http
from threadcrew.platforms.contract import Refused
from threadcrew.platforms.feishu.api import MESSAGE_GONE
from threadcrew.platforms.feishu.messages import FeishuMessage

Get = Callable[[str, Mapping[str, object]], http.Response]
"""Makes a GET request of a path and a query."""

_AS_PEOPLE_SEE_IT = {"card_msg_content_type": "user_card_content", "with_sender_name": "true"}
_PAGE = 50
_FORWARDS_OPENED = 3
"""How many of a page's merged forwards are read, at one call each. The others are marked as unreadable."""


class Listed(Record, frozen=True):
    items: list[object] | None = None
    has_more: bool = False
    page_token: str | None = None


class MessagePage(NamedTuple):
    said: list[FeishuMessage]
    has_more: bool


class _Restriction(Record, frozen=True):
    status: bool = False


class Chat(Record, frozen=True):
    """A chat that we are not in has only its name and status."""

    name: str = ""
    chat_type: str = ""
    external: bool | None = None
    membership_approval: str = ""
    restricted_mode_setting: _Restriction = _Restriction()

    @property
    def is_guarded(self) -> bool:
        """Whether the chat has outsiders or forbids copying. A chat that does not say counts as having outsiders."""
        return self.external is not False or self.restricted_mode_setting.status

    @property
    def is_public(self) -> bool:
        return self.chat_type == "public" and self.membership_approval == "no_approval_required" and not self.is_guarded


def listed(get: Get, path: str, query: Mapping[str, object], most_pages: int = 50) -> Iterator[Listed]:
    """The pages of a list. Refused if it has more than `most_pages`."""
    for _ in range(most_pages):
        yield (page := get(path, query).field("data", Listed))
        if not (page.has_more and page.page_token):
            return
        query = {**query, "page_token": page.page_token}
    raise Refused("the list is too long")


def chat(get: Get, chat_id: str) -> Chat:
    return get(f"im/v1/chats/{chat_id}", {}).field("data", Chat)


def message(get: Get, message_id: str) -> list[FeishuMessage]:
    """One message, and then those inside it if it is a merged forward. It is empty if the message is gone."""
    with http.harmless(*MESSAGE_GONE):
        said = _decoded(get(f"im/v1/messages/{message_id}", _AS_PEOPLE_SEE_IT).field("data", Listed))
        own = [each for each in said if each.message_id == message_id][:1]
        return own and [*own, *(each for each in said if each.upper_message_id)]
    return []


def in_chat(get: Get, chat_id: str, until: float | None) -> Iterator[MessagePage]:
    """A chat's messages, the newest first, without its threads' replies."""
    end = {} if until is None else {"end_time": int(until) + 1}
    container = {"container_id_type": "chat", "container_id": chat_id, "only_thread_root_messages": "true"}
    for said, has_more in _pages(get, {**container, **end}):
        yield MessagePage([each.as_first() for each in said], has_more)


def replies_to(get: Get, first: FeishuMessage) -> Iterator[MessagePage]:
    """The replies in a message's thread, the newest first. Feishu takes no range of time for these."""
    container = {"container_id_type": "thread", "container_id": first.thread_id}
    for said, has_more in _pages(get, container) if first.thread_id else ():
        yield MessagePage([each for each in said if each.message_id != first.message_id], has_more)


def inside_forwards(get: Get, newest_first: Sequence[FeishuMessage]) -> dict[str, list[FeishuMessage]]:
    """What the newest merged forwards hold, by their ids."""
    inside = {}
    for forward in [each for each in newest_first if each.is_forward and each.is_said][:_FORWARDS_OPENED]:
        with suppress(http.Declined):
            inside[forward.message_id] = message(get, forward.message_id)[1:]
    return inside


def _pages(get: Get, container: Mapping[str, object]) -> Iterator[MessagePage]:
    query = {**container, "sort_type": "ByCreateTimeDesc", "page_size": _PAGE, **_AS_PEOPLE_SEE_IT}
    return (MessagePage(_decoded(page), page.has_more) for page in listed(get, "im/v1/messages", query))


def _decoded(page: Listed) -> list[FeishuMessage]:
    return content.decodable(page.items or (), partial(msgspec.convert, type=FeishuMessage))
