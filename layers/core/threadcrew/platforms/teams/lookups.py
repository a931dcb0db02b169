"""Asks the Bot Connector about people and files. It lists a conversation's members, and never a tenant's."""

import mimetypes
import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import urlencode

import urllib3

from threadcrew.domain.messages.message import Address, Attachment, Author, place_of
from threadcrew.domain.people.audience import Audience
from threadcrew.domain.people.installations import Ending
from threadcrew.domain.people.person import ANONYMOUS, GUEST, MEMBER, OUTSIDER
from threadcrew.domain.record import Record
from threadcrew.domain.settings import App, Credentials
from threadcrew.domain.task.attempt_results import Privacy
from threadcrew.platforms import http
from threadcrew.platforms.contract import Lookups, Refused, Unauthorized
from threadcrew.platforms.notes import Notes
from threadcrew.platforms.teams import MANIFEST, api, ids
from threadcrew.platforms.teams.api import Api
from threadcrew.platforms.teams.directory import Directory

_PAGE, _MOST_PAGES = 500, 4
_ROOM_IS_GONE = (api.NO_CONVERSATION, "BotNotInConversationRoster", "ConversationBlockedByUser", "MessageWritesBlocked")
_APP_IS_GONE = re.compile(r"\bAADSTS(700016|7000112|90002)\b")
"""Entra's codes for an app that was deleted or disabled, and for a tenant that no longer exists."""
_HOSTED_FILE = re.compile(r"(/[\w-]+)*/v3/attachments/[\w=-]+/views/[\w-]+")


class _Member(Record, frozen=True, rename="camel"):
    id: str
    name: str | None = None
    object_id: str | None = None
    aad_object_id: str | None = None
    email: str | None = None
    user_principal_name: str | None = None
    tenant_id: str | None = None
    user_role: str | None = None

    @property
    def person(self) -> str:
        return (self.aad_object_id or self.object_id or self.id).lower()

    def role(self, installation: str) -> str:
        """Someone whose tenant or role we do not know is an outsider.

        A guest has an account in our tenant, and the roster calls them a `user` too. Only the `#EXT#` in their
        principal name marks them, so anyone whose principal name we lack counts as a guest.
        """
        role, principal = (self.user_role or "user").lower(), (self.user_principal_name or "").lower()
        if role == "anonymous":
            return ANONYMOUS
        if role == "guest" or "#ext#" in principal:
            return GUEST
        if role != "user" or (self.tenant_id or "").lower() != place_of(installation):
            return OUTSIDER
        return MEMBER if principal else GUEST


class _Roster(Record, frozen=True, rename="camel"):
    members: list[_Member]
    continuation_token: str | None = None


class TeamsLookups(Lookups):
    def __init__(self, app: App, credentials: Credentials, notes: Notes) -> None:
        self._app, self._credentials, self._api = app, credentials, Api(credentials)
        self._directory = Directory(notes)
        self._recent_member = lru_cache(maxsize=1024)(lambda _period, *asked: self._member(*asked))

    def describe(self, author: Author, address: Address, within_s: float = http.USUAL_S) -> Author:
        """Take the role from the roster, since an activity marks no guests. Anyone not listed is an outsider."""
        if author.is_app or author.id.startswith(MANIFEST.anonymous_prefix):
            return author
        period = http.cache_period()
        if (member := self._recent_member(period, address.replace(thread=""), author.id, within_s)) is None:
            return author.replace(roles=(OUTSIDER,))
        roles = (member.role(address.installation),)
        email = member.email if roles == (MEMBER,) else ""  # another tenant can give its people any address
        return author.replace(name=author.name or member.name or "", roles=roles, email=email or "")

    def find_member(self, author: Author, address: Address) -> Author | None:
        """Nobody can tell whether an anonymous person is still there, so they count as gone."""
        if not author.id.startswith(MANIFEST.anonymous_prefix):
            with http.harmless(*_ROOM_IS_GONE):
                return author if self._member(address, author.id, http.USUAL_S) else None
        return None

    def roles_in(self, installation: str, person: str, within_s: float = http.USUAL_S) -> tuple[str, ...]:
        """Ask the roster of the room where the person was last seen. Leaving that room is not leaving the tenant.

        Nobody can leave their own personal chat, so whoever is missing from it has left the tenant.
        """
        direct = ids.direct_address(self._app.installation(installation), person)
        if member := self._member(direct, person, within_s):
            return (member.role(installation),)
        if self._directory.chat(direct, person):
            return ()
        raise Refused("not_in_a_known_conversation")

    def privacy(self, address: Address, within_s: float = http.USUAL_S) -> Privacy:
        """No channel is public: it is one team's, and Teams does not tell a bot who may join that."""
        return "direct" if ids.person_in(address) else "private"

    def with_members(self, audience: Audience) -> Audience:
        """Add members only for a chat, whose roster is complete. A channel may be shared, and a meeting open."""
        place = audience.place
        if person := ids.person_in(place):
            members = list(filter(None, [self._member(place, person, http.USUAL_S)]))
        elif ids.is_channel(place) or ids.room_id(place).startswith("19:meeting_"):
            return audience
        else:
            members = [each for each in self._roster(place, http.USUAL_S) if each.id != self._app.user_id]
        has_outsiders = not members or any(each.role(place.installation) != MEMBER for each in members)
        return audience.replace(members=frozenset(each.person for each in members) or None, has_outsiders=has_outsiders)

    def room_name(self, address: Address, within_s: float = http.USUAL_S) -> str | None:
        if ids.person_in(address):
            return ""
        with http.harmless(*_ROOM_IS_GONE):
            next(self._roster(address, within_s), None)
            return ""
        return None

    def download(self, attachment: Attachment) -> tuple[Attachment, Iterator[bytes]]:
        """Our token fetches only the service's own attachments. A redirect to another origin does not carry it."""
        url = attachment.source
        if self._api.is_trusted(url) and _HOSTED_FILE.fullmatch(urllib3.util.parse_url(url).path or ""):
            response = self._api.authorized(url, lambda headers, _: http.download(url, headers, api.accepted))
        elif http.is_at(url, self._credentials.api_url, "sharepoint.com") and not api.is_microsofts(url):
            response = http.download(url, {})
        else:
            raise Refused("it is not kept at Microsoft")
        served = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        if served == "text/html" and "attachment" not in response.headers.get("content-disposition", ""):
            response.close()
            raise Refused("Microsoft answered with a page, such as its sign-in page")
        return _typed(attachment, served), http.chunks(response)

    def ending(self, installation: str) -> Ending | None:
        """Teams reports only removals from single rooms. A wrong or expired secret ends nothing: it can be replaced."""
        try:
            api.fetch_token(self._credentials)
        except Unauthorized as refusal:
            return "revoked" if _APP_IS_GONE.search(str(refusal)) else None
        return None

    def _member(self, address: Address, person: str, within_s: float) -> _Member | None:
        """Someone in a room's roster. For a direct chat that has not begun, the room where they last wrote is asked."""
        conversation = ids.room_id(address)
        if (owner := ids.person_in(address)) and not (conversation := self._directory.chat(address, owner)):
            if not (room := self._directory.last_room(address, owner)):
                raise Refused("not_in_a_known_conversation")
            return self._member(address.replace(room=room), person, within_s)
        try:
            return self._get(address, conversation, "members", person, within_s=within_s).json(_Member)
        except http.Declined as refusal:
            if refusal.status != 404 or refusal.code in _ROOM_IS_GONE:
                raise
            return None

    def _roster(self, address: Address, within_s: float) -> Iterator[_Member]:
        asked = {"pageSize": str(_PAGE)}
        for _ in range(_MOST_PAGES):
            response = self._get(
                address, ids.room_id(address), "pagedmembers", within_s=within_s, query=urlencode(asked)
            )
            yield from (page := response.json(_Roster)).members
            if not page.continuation_token:
                return
            asked["continuationToken"] = page.continuation_token
        raise Refused("the chat is too large")

    def _get(self, address: Address, *path: str, within_s: float, query: str = "") -> http.Response:
        service_url = self._directory.service_url(address)
        return self._api.call("GET", service_url, "conversations", *path, within_s=within_s, query=query)


def _typed(attachment: Attachment, served: str) -> Attachment:
    """A pasted image comes as `image/*` and without a name, and a file without a type."""
    if not attachment.media_type.endswith("*"):
        return attachment.replace(media_type=attachment.media_type or served)
    extension = "" if "." in attachment.name else mimetypes.guess_extension(served) or ""
    return attachment.replace(name=attachment.name + extension, media_type=served)


connect = TeamsLookups
