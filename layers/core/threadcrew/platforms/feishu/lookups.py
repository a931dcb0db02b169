"""Looks up people and rooms, and what Feishu's events leave out: names, quoted messages, forwards and cards."""

import mimetypes
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice, takewhile

import msgspec

from threadcrew.domain.messages import mentions
from threadcrew.domain.messages.inbound import Overheard
from threadcrew.domain.messages.message import Address, Attachment, Author, Mention, Message
from threadcrew.domain.people.audience import Audience
from threadcrew.domain.people.installations import Ending
from threadcrew.domain.people.person import ADMIN, DEACTIVATED, MEMBER, OUTSIDER, as_time_zone
from threadcrew.domain.record import Record
from threadcrew.domain.settings import App, Credentials
from threadcrew.domain.task.attempt_results import Privacy
from threadcrew.platforms import content, http
from threadcrew.platforms.contract import Lookups, Refused
from threadcrew.platforms.events import Amended
from threadcrew.platforms.feishu import places, reads
from threadcrew.platforms.feishu.api import DISSOLVED, NOT_A_MEMBER, Api
from threadcrew.platforms.feishu.messages import FeishuMessage, is_direct, person_in, roles_of
from threadcrew.platforms.name_search import MOST_FOR_A_HISTORY, NameSearch
from threadcrew.platforms.notes import Notes

_MEMBER_PAGES, _NAME_PAGES = 100, 5
_NO_SUCH_CHAT = 232006
_DISABLED_BY_THE_TENANT = 1


class _Status(Record, frozen=True):
    is_resigned: bool = False
    is_exited: bool = False


class _User(Record, frozen=True):
    """Feishu leaves out each field whose scope the app lacks."""

    name: str = ""
    email: str = ""
    time_zone: str = ""
    is_tenant_manager: bool = False
    status: _Status = _Status()

    @property
    def roles(self) -> tuple[str, ...]:
        if self.status.is_resigned or self.status.is_exited:
            return (DEACTIVATED,)
        return (MEMBER, ADMIN) if self.is_tenant_manager else (MEMBER,)


class _Contact(Record, frozen=True):
    user: _User


class _Member(Record, frozen=True):
    member_id: str
    name: str = ""
    tenant_key: str = ""


class _Bot(Record, frozen=True):
    activate_status: int


class FeishuLookups(Lookups):
    def __init__(self, app: App, credentials: Credentials, notes: Notes) -> None:
        self._app, self._api, self._notes = app, Api(credentials), notes
        self._contact = lru_cache(maxsize=1024)(self._look_up_contact)
        self._first_members = lru_cache(maxsize=64)(self._look_up_first_members)

    def describe(self, author: Author, address: Address, within_s: float = http.USUAL_S) -> Author:
        """Ask the company's contacts, and then the chat's members, who include outsiders and hidden contacts."""
        if author.is_app:
            return author
        if OUTSIDER not in author.roles and (user := self._contact(author.id, http.cache_period(), within_s)):
            zone = as_time_zone(user.time_zone)
            author = author.replace(name=user.name or author.name, roles=user.roles, time_zone=zone, email=user.email)
        if (not author.roles or author.name == author.id) and (member := self._member(author.id, address, within_s)):
            roles = author.roles or roles_of(member.tenant_key, address.installation)
            author = author.replace(name=member.name or author.name, roles=roles)
        return author

    def complete(self, message: Message, within_s: float = http.USUAL_S) -> Message:
        return self._whole(message, within_s)[0]

    def complete_overheard(self, heard: Overheard, within_s: float = http.USUAL_S) -> Overheard | None:
        message = heard.message
        if heard.emoji:
            placed = self._placed(message.address, message.id, within_s)
            return placed and heard.replace(message=message.replace(address=placed.address), is_partial=False)
        message, said, parent = self._whole(message, within_s, with_root=bool(heard.app_ids))
        if said and said.sender.is_us(self._app):
            return None
        ids = (said.sender.id, *heard.app_ids) if said and heard.app_ids else heard.app_ids
        answers_us = bool(parent and parent.sender.is_us(self._app))
        return heard.replace(
            message=message, app_ids=tuple(dict.fromkeys(ids)), answers_us=answers_us, is_partial=False
        )

    def complete_amended(self, amended: Amended, within_s: float = http.USUAL_S) -> Amended | None:
        place = amended.address
        with suppress(http.Declined):
            if placed := self._placed(place, amended.id, within_s):
                return amended.replace(address=placed.address, sent_at=placed.sent_at, is_partial=False)
        room = places.room_of(self._notes, place, place.room)
        return amended.replace(address=room if is_direct(room) else place, is_partial=False)

    def is_anothers_thread(self, message: Message, within_s: float = http.USUAL_S) -> bool:
        first = reads.message(partial(self._api.get, within_s=within_s), message.address.thread)[:1]
        return any(each.sender.id != message.author.id and not each.sender.is_us(self._app) for each in first)

    def name(self, mention: Mention, address: Address, within_s: float = http.USUAL_S) -> str:
        name = self.describe(Author(mention.id, mention.id), address, within_s).name
        return "" if name == mention.id else name

    def find_member(self, author: Author, address: Address) -> Author | None:
        """Nobody can leave a direct chat. `describe` finds out whether its person has left the company."""
        if is_direct(address):
            return author
        with http.harmless(NOT_A_MEMBER, DISSOLVED, _NO_SUCH_CHAT):
            for member in self._members(address.room, http.USUAL_S):
                if member.member_id == author.id:
                    return author.replace(roles=roles_of(member.tenant_key, address.installation))
        return None

    def roles_in(self, installation: str, person: str, within_s: float = http.USUAL_S) -> tuple[str, ...]:
        if (user := self._look_up_contact(person, http.cache_period(), within_s)) is None:
            raise Refused("the app may not see this person")
        return user.roles

    def privacy(self, address: Address, within_s: float = http.USUAL_S) -> Privacy:
        if is_direct(address):
            return "direct"
        return "public" if self._chat(address, within_s).is_public else "private"

    def with_members(self, audience: Audience) -> Audience:
        place = audience.place
        if person := person_in(place):  # an app that is shared outside its company has direct chats with outsiders
            return audience.replace(has_outsiders=MEMBER not in self.describe(Author(person, person), place).roles)
        is_internal = self._chat(place, http.USUAL_S).external is False
        members = list(self._members(place.room, http.USUAL_S))
        are_ours = all(MEMBER in roles_of(each.tenant_key, place.installation) for each in members)
        ids = frozenset(each.member_id for each in members)
        return audience.replace(members=ids or None, has_outsiders=not (is_internal and are_ours))

    def hides_history(self, room: Address) -> bool:
        """True for a group with outsiders or a ban on copying. Others are read back to `places.shared_since`."""
        return not is_direct(room) and self._chat(room, http.USUAL_S).is_guarded

    def room_name(self, address: Address, within_s: float = http.USUAL_S) -> str | None:
        with http.harmless(DISSOLVED, _NO_SUCH_CHAT):
            chat = reads.Chat() if is_direct(address) else self._chat(address, within_s)
            return chat.name if chat.is_public else ""
        return None

    def history(self, before: Message, count: int) -> list[Message]:
        address, get = before.address, self._api.get
        if before.id and before.id == address.thread:
            return []
        root = [each.as_first() for each in reads.message(get, address.thread)[:1]] if address.thread else []
        listed = (each for each in self._newest_first(before, root) if not before.id or each.order < before.order)
        said = [*islice(listed, count), *root]
        inside, by_id = reads.inside_forwards(get, said), {each.message_id: [each] for each in said}
        messages = [
            each.as_message(address, self._app, inside.get(each.message_id, ()), by_id.get(each.quoted_id, ()))
            for each in reversed(said)
            if each.is_said and not each.sender.is_us(self._app)
        ]
        wanted = (each for message in reversed(messages) for each in _unnamed_in(message))
        found = NameSearch(self, address, wanted, http.USUAL_S, MOST_FOR_A_HISTORY).found()
        return [_named(message, found) for message in messages]

    def download(self, attachment: Attachment) -> tuple[Attachment, Iterator[bytes]]:
        """A message says neither a file's size nor its type, and a picture has no name of its own."""
        path, _, kind = attachment.source.partition("?type=")
        response = self._api.download(f"im/v1/messages/{path}", {"type": kind})
        media_type = attachment.media_type or response.headers.get("content-type", "").partition(";")[0]
        extension = "" if kind != "image" or "." in attachment.name else mimetypes.guess_extension(media_type) or ""
        return attachment.replace(name=attachment.name + extension, media_type=media_type), http.chunks(response)

    def ending(self, installation: str) -> Ending | None:
        """A custom app gets no event when it is disabled."""
        bot = self._api.call("GET", "bot/v3/info").field("bot", _Bot)
        return "left" if bot.activate_status == _DISABLED_BY_THE_TENANT else None

    def _whole(
        self, message: Message, within_s: float, *, with_root: bool = False
    ) -> tuple[Message, FeishuMessage | None, FeishuMessage | None]:
        """Return the completed message, Feishu's record of it, and Feishu's record of its parent."""
        get, parent = partial(self._api.get, within_s=within_s), list[FeishuMessage]()
        if not ((found := reads.message(get, message.id)) and found[0].is_said):
            return message, None, None
        said = found[0].within(message.address)
        if parent_id := said.quoted_id or (with_root and said.thread_root):
            with suppress(http.Declined):
                parent = reads.message(get, parent_id)
        whole = said.as_message(message.address, self._app, found[1:], parent if said.quoted_id else ())
        author = message.author.replace(name=whole.author.name) if said.sender.sender_name else message.author
        return whole.replace(author=author), said, next(iter(parent), None)

    def _placed(self, place: Address, message_id: str, within_s: float) -> places.Placed | None:
        """Find a message's conversation and time. Feishu still lists a recalled message, without its content."""
        if noted := places.of_message(self._notes, place, message_id):
            return noted
        get = partial(self._api.get, within_s=within_s)
        if (said := next(iter(reads.message(get, message_id)), None)) is None:
            return None
        with suppress(http.Declined):
            root = reads.message(get, said.thread_root) if said.thread_root else []
            if root and root[0].thread_id != said.thread_id:
                said = said.as_first()
        return places.Placed(said.conversation(places.room_of(self._notes, place, said.chat_id)), said.sent_at)

    def _newest_first(self, before: Message, root: list[FeishuMessage]) -> Iterator[FeishuMessage]:
        """Yield a conversation's messages but its root, newest first. Only a chat is cut at its latest newcomer."""
        address, get = before.address, self._api.get
        if root:
            pages = reads.replies_to(get, root[0])
        elif address.thread:
            raise Refused("the thread's first message is gone")
        elif chat_id := places.chat_of(self._notes, address):
            pages = reads.in_chat(get, chat_id, before.sent_at)
        else:
            return
        since = 0 if root else places.shared_since(self._notes, address)
        yield from takewhile(lambda each: each.sent_at >= since, (each for page in pages for each in page.said))

    def _chat(self, place: Address, within_s: float) -> reads.Chat:
        return reads.chat(partial(self._api.get, within_s=within_s), place.room)

    def _member(self, person: str, place: Address, within_s: float) -> _Member | None:
        chat_id = places.chat_of(self._notes, place)
        return self._first_members(chat_id, http.cache_period(), within_s).get(person) if chat_id else None

    def _members(self, chat_id: str, within_s: float, most_pages: int = _MEMBER_PAGES) -> Iterator[_Member]:
        get = partial(self._api.get, within_s=within_s)
        for page in reads.listed(get, f"im/v1/chats/{chat_id}/members", {"page_size": 100}, most_pages):
            yield from content.decodable(page.items or (), partial(msgspec.convert, type=_Member))

    def _look_up_first_members(self, chat_id: str, _period: int, within_s: float) -> dict[str, _Member]:
        with suppress(http.Declined):
            return {each.member_id: each for each in islice(self._members(chat_id, within_s), 100 * _NAME_PAGES)}
        return {}

    def _look_up_contact(self, person: str, _period: int, within_s: float) -> _User | None:
        with suppress(http.Declined):
            return self._api.get(f"contact/v3/users/{person}", {}, within_s).field("data", _Contact).user
        return None


def _unnamed_in(message: Message) -> tuple[Mention, ...]:
    author = message.author
    is_named = author.is_app or author.name != author.id
    return message.mentions if is_named else (Mention("person", author.id), *message.mentions)


def _named(message: Message, found: Mapping[str, str]) -> Message:
    name = found.get(Mention("person", message.author.id).token) or message.author.name
    return mentions.named(message.replace(author=message.author.replace(name=name)), found)


connect = FeishuLookups
