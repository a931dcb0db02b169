import re
import time
from collections import deque
from collections.abc import Iterator
from functools import lru_cache

from threadcrew.domain import people
from threadcrew.domain.installations import Ending
from threadcrew.domain.messages import Address, Attachment, Author, Message, place_of
from threadcrew.domain.record import Record
from threadcrew.domain.results import Privacy
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms import http
from threadcrew.platforms.contract import Refused, Unauthorized
from threadcrew.platforms.slack.api import GONE, Identity, call
from threadcrew.platforms.slack.messages import SlackFile, SlackMessage

_USERS_LAST_S = 60
_MOST_PAGES, _MOST_PAGES_OF_MEMBERS = 10, 100
_SAID = (None, "file_share", "thread_broadcast", "bot_message", "me_message")


class _Profile(Record, frozen=True):
    display_name: str | None = None
    real_name: str | None = None


class _InOrganisation(Record, frozen=True):
    teams: tuple[str, ...] = ()


class _User(Record, frozen=True):
    team_id: str | None = None
    tz: str | None = None
    enterprise_user: _InOrganisation = _InOrganisation()
    profile: _Profile = _Profile()
    deleted: bool = False
    is_stranger: bool = False
    is_restricted: bool = False
    is_ultra_restricted: bool = False
    is_admin: bool = False

    def roles(self, team: str) -> tuple[str, ...]:
        if self.deleted:
            return (people.DEACTIVATED,)
        if self.is_stranger or team not in (self.team_id, *self.enterprise_user.teams):  # the flag misses some
            return (people.OUTSIDER,)
        if self.is_restricted or self.is_ultra_restricted:
            return (people.GUEST,)
        return (people.MEMBER, people.ADMIN) if self.is_admin else (people.MEMBER,)


class _AboutUser(Record, frozen=True):
    user: _User


class _Channel(Record, frozen=True):
    is_private: bool = False
    is_mpim: bool = False


class _AboutChannel(Record, frozen=True):
    channel: _Channel


class _AboutFile(Record, frozen=True):
    file: SlackFile


class _Onward(Record, frozen=True):
    next_cursor: str | None = None


class _Members(Record, frozen=True):
    members: list[str]
    response_metadata: _Onward = _Onward()


class _Messages(Record, frozen=True):
    messages: list[SlackMessage]
    response_metadata: _Onward = _Onward()


class SlackLookups:
    def __init__(self, _app: App, credentials: Credentials) -> None:
        self._credentials = credentials
        self._user = lru_cache(maxsize=1024)(self._look_up_user)

    def describe(self, author: Author, address: Address, within_s: float = http.USUAL_S) -> Author:
        user = self._user(author.id, int(time.time() // _USERS_LAST_S), within_s)
        name = user.profile.display_name or user.profile.real_name or author.name
        zone = user.tz if user.tz and re.fullmatch(people.TIME_ZONE, user.tz) else ""
        return author.but(name=name, roles=user.roles(place_of(address.installation)), time_zone=zone)

    def find_member(self, author: Author, address: Address) -> Author | None:
        """Nobody can leave a direct chat. Their roles are for `describe`."""
        if address.room.startswith("D"):
            return author
        asked = {"channel": address.room, "limit": "1000"}
        try:
            for _ in range(_MOST_PAGES_OF_MEMBERS):
                page = call(self._credentials, "conversations.members", **asked).json(_Members)
                if author.id in page.members:
                    return author
                if not (cursor := page.response_metadata.next_cursor):
                    return None
                asked["cursor"] = cursor
            raise Refused("the channel is too large")
        except Refused as refusal:
            if str(refusal) == "channel_not_found":
                return None
            if str(refusal) != "missing_scope":  # without it, nobody can tell
                raise
        return author

    def id_at(self, moment: float) -> str:
        return f"{moment:.6f}"

    def privacy(self, address: Address, within_s: float = http.USUAL_S) -> Privacy:
        """A private channel's id can begin like a public one's."""
        if address.room.startswith("D"):
            return "direct"
        try:
            about = call(self._credentials, "conversations.info", within_s, channel=address.room)
        except Refused as refusal:
            if str(refusal) == "channel_not_found":  # an app sees every public one
                return "private"
            raise
        channel = about.json(_AboutChannel).channel
        return "private" if channel.is_private or channel.is_mpim else "public"

    def history(self, before: Message, count: int) -> list[Message]:
        address, us = before.address, call(self._credentials, "auth.test").json(Identity).user_id
        earlier = [said for said in self._earlier(address, before.id, count) if said.subtype in _SAID]
        return [self._named(said.as_message(address, us), said) for said in earlier if said.user != us]

    def download(self, attachment: Attachment) -> tuple[Attachment, Iterator[bytes]]:
        if attachment.source == attachment.id:
            described = call(self._credentials, "files.info", file=attachment.id).json(_AboutFile).file
            attachment = described.as_attachment().but(id=attachment.id)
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

    def _earlier(self, address: Address, ts: str, count: int) -> list[SlackMessage]:
        """A thread comes oldest first, so its last messages are on its last page."""
        asked = {"channel": address.room, "latest": ts}
        if not address.thread:
            newest = call(self._credentials, "conversations.history", **asked, limit=str(count))
            return newest.json(_Messages).messages[::-1]
        last: deque[SlackMessage] = deque(maxlen=count)
        asked |= {"ts": address.thread, "limit": "1000"}
        for _ in range(_MOST_PAGES):
            page = call(self._credentials, "conversations.replies", **asked).json(_Messages)
            for said in page.messages:
                if float(last[-1].ts if last else 0) < float(said.ts) < float(ts):
                    last.append(said)
            if not (cursor := page.response_metadata.next_cursor):
                return list(last)
            asked["cursor"] = cursor
        raise Refused("the thread is too long")

    def _named(self, message: Message, said: SlackMessage) -> Message:
        try:
            author = message.author if said.bot_id else self.describe(message.author, message.address, http.BRIEF_S)
            return message.but(author=author)
        except Exception:  # an id in place of a name is no reason to do without the words
            return message

    def _look_up_user(self, user: str, _period: int, within_s: float) -> _User:
        return call(self._credentials, "users.info", within_s, user=user).json(_AboutUser).user


connect = SlackLookups
