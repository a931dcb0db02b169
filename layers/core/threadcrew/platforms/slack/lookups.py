from collections import deque
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice, repeat
from typing import TypeVar

import msgspec

from threadcrew.domain.messages import mentions
from threadcrew.domain.messages.message import Address, Attachment, Author, Mention, Message, place_of
from threadcrew.domain.people.audience import Audience
from threadcrew.domain.people.installations import Ending
from threadcrew.domain.people.person import ADMIN, DEACTIVATED, GUEST, MEMBER, OUTSIDER, as_time_zone
from threadcrew.domain.record import Record
from threadcrew.domain.settings import App, Credentials
from threadcrew.domain.task.attempt_results import Privacy
from threadcrew.platforms import content, http
from threadcrew.platforms.contract import Lookups, Refused, Unauthorized
from threadcrew.platforms.name_search import MOST_FOR_A_HISTORY, NameSearch
from threadcrew.platforms.slack.api import GONE, Identity, call
from threadcrew.platforms.slack.messages import SlackMessage, as_attachment

Page = TypeVar("Page", "_Members", "_Messages", "_Users")

_MOST_PAGES, _MOST_MEMBER_PAGES = 50, 100
_PAGE = 999
_MOST_LISTED_PAGES = 10
"""A channel or a workspace with more pages of people counts as having guests."""
_MOST_ASKED_SINGLY = 12
"""For a channel with more members, `users.list` takes fewer calls than `users.info`."""


class _Profile(Record, frozen=True):
    display_name: str | None = None
    real_name: str | None = None
    email: str | None = None
    """Slack gives it only to a token with the scope `users:read.email`."""


class _InOrganisation(Record, frozen=True):
    teams: tuple[str, ...] = ()


class _User(Record, frozen=True):
    id: str = ""
    team_id: str | None = None
    tz: str | None = None
    enterprise_user: _InOrganisation = _InOrganisation()
    profile: _Profile = _Profile()
    deleted: bool = False
    is_stranger: bool = False
    is_restricted: bool = False
    is_ultra_restricted: bool = False
    is_admin: bool = False
    is_bot: bool = False
    name: str | None = None

    @property
    def shown_name(self) -> str:
        return self.profile.display_name or self.profile.real_name or self.name or ""

    def roles(self, team: str) -> tuple[str, ...]:
        if self.deleted:
            return (DEACTIVATED,)
        if self.is_stranger or team not in (self.team_id, *self.enterprise_user.teams):  # the flag misses some
            return (OUTSIDER,)
        if self.is_restricted or self.is_ultra_restricted:
            return (GUEST,)
        return (MEMBER, ADMIN) if self.is_admin else (MEMBER,)


class _Channel(Record, frozen=True):
    name: str = ""
    is_im: bool = False
    is_private: bool = False
    is_mpim: bool = False
    is_shared: bool = False
    is_ext_shared: bool = False
    is_pending_ext_shared: bool = False


class _Group(Record, frozen=True):
    id: str
    handle: str = ""
    name: str = ""


class _Onward(Record, frozen=True):
    next_cursor: str | None = None


class _Members(Record, frozen=True):
    members: list[str]
    response_metadata: _Onward = _Onward()


class _Users(Record, frozen=True):
    members: list[_User]
    response_metadata: _Onward = _Onward()


class _Messages(Record, frozen=True):
    messages: list[object]
    response_metadata: _Onward = _Onward()


class SlackLookups(Lookups):
    def __init__(self, _app: App, credentials: Credentials) -> None:
        self._credentials = credentials
        self._user = lru_cache(maxsize=1024)(self._look_up_user)
        self._everyone = lru_cache(maxsize=1)(self._look_up_everyone)
        self._groups = lru_cache(maxsize=1)(self._look_up_groups)

    def describe(self, author: Author, address: Address, within_s: float = http.USUAL_S) -> Author:
        if author.is_app:
            return author
        user = self._user(author.id, http.cache_period(), within_s)
        zone = as_time_zone(user.tz or "")
        roles = user.roles(place_of(address.installation))
        name, email = user.shown_name or author.name, user.profile.email or ""
        return author.replace(name=name, roles=roles, time_zone=zone, is_app=user.is_bot, email=email)

    def name(self, mention: Mention, address: Address, within_s: float = http.USUAL_S) -> str:
        if mention.kind == "group":
            return self._groups(http.cache_period(), within_s).get(mention.id, "")
        if mention.kind != "channel":
            return self._user(mention.id, http.cache_period(), within_s).shown_name
        channel = self._channel(mention.id, within_s)
        is_private = channel.is_private or channel.is_mpim or channel.is_im
        return "" if is_private and mention.id != address.room else channel.name

    def find_member(self, author: Author, address: Address) -> Author | None:
        """Check the channel's members. Nobody can leave a direct chat. `describe` looks up the roles."""
        if address.room.startswith("D"):
            return author
        asked = {"channel": address.room, "limit": "1000"}
        pages = self._pages("conversations.members", _Members, asked, _MOST_MEMBER_PAGES, "the channel is too large")
        with http.harmless("missing_scope"):  # without that scope, assume that they are still there
            with http.harmless("channel_not_found"):
                is_empty = True
                for page in pages:
                    if author.id in page.members:
                        return author
                    is_empty = is_empty and not page.members
                if is_empty:  # we post only where we are a member, so a list without even us says nothing
                    return author
            return None
        return author

    def roles_in(self, installation: str, person: str, within_s: float = http.USUAL_S) -> tuple[str, ...]:
        with http.harmless("user_not_found", "user_not_visible"):
            return self._look_up_user(person, http.cache_period(), within_s).roles(installation)
        return ()

    def id_at(self, moment: float) -> str:
        return f"{moment:.6f}"

    def privacy(self, address: Address, within_s: float = http.USUAL_S) -> Privacy:
        """Ask Slack about a channel, since a private one's id can begin like a public one's."""
        if address.room.startswith("D"):
            return "direct"
        with http.harmless("channel_not_found"):  # an app sees every public channel
            channel = self._channel(address.room, within_s)
            return "private" if channel.is_private or channel.is_mpim else "public"
        return "private"

    def audience(self, address: Address) -> Audience:
        return Audience(address, is_public=self.privacy(address) == "public")

    def with_members(self, audience: Audience) -> Audience:
        """Check every member, since Slack does not say whether a channel has guests. A direct chat has the asker."""
        room, team = audience.place.room, place_of(audience.place.installation)
        if room.startswith("D"):
            return audience.replace(has_outsiders=False)
        channel, asked = self._channel(room, http.USUAL_S), {"channel": room, "limit": "1000"}
        pages = self._pages("conversations.members", _Members, asked, _MOST_LISTED_PAGES, "the channel is too large")
        members = frozenset(member for page in pages for member in page.members)
        if channel.is_shared or channel.is_ext_shared or channel.is_pending_ext_shared or not members:
            return audience.replace(members=members or None)
        if len(members) > _MOST_ASKED_SINGLY:
            users = map(self._everyone(http.cache_period()).get, members, repeat(_User()))
        else:
            users = map(self._user, members, repeat(http.cache_period()), repeat(http.USUAL_S))
        has_outsiders = any(user.roles(team)[0] in (GUEST, OUTSIDER) for user in users)
        return audience.replace(members=members, has_outsiders=has_outsiders)

    def room_name(self, address: Address, within_s: float = http.USUAL_S) -> str | None:
        with http.harmless("channel_not_found"):
            with http.harmless("missing_scope"):  # the room exists, and is of a kind that we may not read
                return self.name(Mention("channel", address.room), address.replace(room=""), within_s)
            return ""
        return None

    def history(self, before: Message, count: int) -> list[Message]:
        address, us = before.address, call(self._credentials, "auth.test").json(Identity).user_id
        earlier = self._in_thread(address, before.id, count) if address.thread else self._in_room(before, count)
        messages = [said.as_message(address, us) for said in earlier if said.is_said and said.user != us]
        wanted = (each for message in (*messages[:1], *reversed(messages)) for each in _names_in(message))
        found = NameSearch(self, address, wanted, http.USUAL_S, MOST_FOR_A_HISTORY).found()
        return [_named(message, found) for message in messages]

    def download(self, attachment: Attachment) -> tuple[Attachment, Iterator[bytes]]:
        if attachment.source == attachment.id:
            described = call(self._credentials, "files.info", file=attachment.id).field("file", content.Node)
            attachment = as_attachment(described).replace(id=attachment.id)
        if not http.is_at(attachment.source, self._credentials.api_url, "slack.com"):
            raise Refused("it is not kept at Slack")
        response = http.download(attachment.source, {"Authorization": f"Bearer {self._credentials.token}"})
        is_whole = response.headers.get("content-length") == str(attachment.size)
        if response.headers.get("content-type", "").startswith("text/html") and not is_whole:
            response.close()
            raise Refused("Slack answered with its sign-in page")
        return attachment, http.chunks(response)

    def ending(self, installation: str) -> Ending | None:
        try:
            call(self._credentials, "auth.test")
        except Unauthorized as refusal:
            return "revoked" if str(refusal) in GONE else None
        return None

    def _in_room(self, before: Message, count: int) -> list[SlackMessage]:
        asked = {"channel": before.address.room, "latest": before.id, "limit": str(min(count, _PAGE))}
        return list(islice(self._messages("conversations.history", asked), count))[::-1]

    def _in_thread(self, address: Address, ts: str, count: int) -> list[SlackMessage]:
        """Return a thread's first message and its last `count`. Slack pages oldest first, and repeats the first."""
        first, last = list[SlackMessage](), deque[SlackMessage](maxlen=count)
        asked = {"channel": address.room, "latest": ts, "ts": address.thread, "limit": str(_PAGE)}
        for said in self._messages("conversations.replies", asked):
            if float(last[-1].ts if last else 0) < float(said.ts) < float(ts):
                first = first or [said]
                last.append(said)
        return [*last] if first and first[0] in last else [*first, *last]

    def _messages(self, method: str, asked: dict[str, str]) -> Iterator[SlackMessage]:
        for page in self._pages(method, _Messages, asked, _MOST_PAGES, "the thread is too long"):
            yield from content.decodable(page.messages, partial(msgspec.convert, type=SlackMessage))

    def _pages(self, method: str, shape: type[Page], asked: dict[str, str], most: int, too_many: str) -> Iterator[Page]:
        for _ in range(most):
            yield (page := call(self._credentials, method, **asked).json(shape))
            if not (cursor := page.response_metadata.next_cursor):
                return
            asked = asked | {"cursor": cursor}
        raise Refused(too_many)

    def _channel(self, id_: str, within_s: float) -> _Channel:
        return call(self._credentials, "conversations.info", within_s, channel=id_).field("channel", _Channel)

    def _look_up_everyone(self, _period: int) -> dict[str, _User]:
        pages = self._pages("users.list", _Users, {"limit": str(_PAGE)}, _MOST_LISTED_PAGES, "too many people")
        return {user.id: user for page in pages for user in page.members}

    def _look_up_groups(self, _period: int, within_s: float) -> dict[str, str]:
        groups = call(self._credentials, "usergroups.list", within_s).field("usergroups", list[_Group])
        return {group.id: group.handle or group.name for group in groups}

    def _look_up_user(self, user: str, _period: int, within_s: float) -> _User:
        return call(self._credentials, "users.info", within_s, user=user).field("user", _User)


def _names_in(message: Message) -> tuple[Mention, ...]:
    return message.mentions if message.author.is_app else (Mention("person", message.author.id), *message.mentions)


def _named(message: Message, found: dict[str, str]) -> Message:
    """Fill in the names that were found. An author who was not found keeps their id as a name."""
    author = message.author
    name = found.get(Mention("person", author.id).token) or author.name
    return mentions.named(message.replace(author=author.replace(name=name)), found)


connect = SlackLookups
