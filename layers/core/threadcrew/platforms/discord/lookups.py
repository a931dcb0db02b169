from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated

import msgspec

from threadcrew.domain.installations import Ending
from threadcrew.domain.messages import Address, Attachment, Author, Message
from threadcrew.domain.record import Record
from threadcrew.domain.results import Privacy
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms import http
from threadcrew.platforms.contract import Refused, Unauthorized
from threadcrew.platforms.discord import api
from threadcrew.platforms.discord.inbound import VIEW_CHANNEL
from threadcrew.platforms.discord.messages import (
    PRIVATE_THREAD,
    Channel,
    DiscordMessage,
    Identified,
    Member,
    author_of,
    snowflake_at,
)

_PAGE = 100

_Bits = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,100}$")]


class _Overwrite(Record, frozen=True):
    id: str
    allow: _Bits
    deny: _Bits


class _Room(Record, frozen=True):
    permission_overwrites: tuple[_Overwrite, ...] = ()


class _Role(Record, frozen=True):
    id: str
    permissions: _Bits


class _Guild(Record, frozen=True):
    roles: tuple[_Role, ...]


class DiscordLookups:
    def __init__(self, app: App, credentials: Credentials) -> None:
        self._us = app.user_id
        self._credentials = credentials

    def describe(self, author: Author, address: Address, within_s: float = http.USUAL_S) -> Author:
        """Each event says it all."""
        return author

    def find_member(self, author: Author, address: Address) -> Author | None:
        """A channel has no members of its own, so it is the guild's that count."""
        with api.harmless(api.UNKNOWN_MEMBER):
            found = api.call(self._credentials, "GET", f"/guilds/{address.installation}/members/{author.id}")
            member = found.json(Member)
            return author_of(member.user, member) if member.user else author
        return None

    def id_at(self, moment: float) -> str:
        return snowflake_at(moment)

    def privacy(self, address: Address, within_s: float = http.USUAL_S) -> Privacy:
        """Public is what the role @everyone can see. That role has its guild's id."""
        guild = address.installation
        paths = f"/channels/{address.thread or address.room}", f"/channels/{address.room}", f"/guilds/{guild}"
        get = partial(api.call, self._credentials, "GET", within_s=within_s)
        try:
            with ThreadPoolExecutor() as threads:  # one after another, they could outlast the time to acknowledge
                place, room, server = threads.map(get, paths)
        except api.Declined as refusal:
            if refusal.code == api.MISSING_ACCESS:
                return "private"
            raise
        if place.json(Channel).type == PRIVATE_THREAD:
            return "private"
        allowed = next((int(role.permissions) for role in server.json(_Guild).roles if role.id == guild), 0)
        for overwrite in room.json(_Room).permission_overwrites:
            if overwrite.id == guild:
                allowed = allowed & ~int(overwrite.deny) | int(overwrite.allow)
        return "public" if allowed & VIEW_CHANNEL else "private"

    def history(self, before: Message, count: int) -> list[Message]:
        address, earlier = before.address, list[DiscordMessage]()
        while (limit := min(count - len(earlier), _PAGE)) > 0:
            asked = {"before": earlier[-1].id if earlier else before.id, "limit": str(limit)}
            page = api.call(
                self._credentials, "GET", f"/channels/{address.thread or address.room}/messages", fields=asked
            ).json(list[DiscordMessage])
            earlier += page
            if len(page) < limit:
                break
        originals = (said.original for said in reversed(earlier))
        return [said.as_message(address, self._us) for said in originals if said.is_said and said.author.id != self._us]

    def download(self, attachment: Attachment) -> tuple[Attachment, Iterator[bytes]]:
        """Its address is signed for about a day, and needs no token."""
        if not http.is_at(attachment.source, self._credentials.api_url, "discordapp.com", "discordapp.net"):
            raise Refused("it is not kept at Discord")
        return attachment, http.chunks(http.download(attachment.source, {"User-Agent": api.USER_AGENT}))

    def ending(self, installation: str) -> Ending | None:
        """Discord has been known to call a guild unknown that a bot is still in, so its list has to agree."""
        try:
            api.call(self._credentials, "GET", f"/guilds/{installation}")
        except Unauthorized:
            return "revoked"
        except api.Declined as refusal:
            if refusal.code in (api.UNKNOWN_GUILD, api.MISSING_ACCESS) and not self._lists(installation):
                return "left"
        return None

    def _lists(self, guild: str) -> bool:
        from_it_on = {"after": str(int(guild) - 1), "limit": "1"}
        listed = api.call(self._credentials, "GET", "/users/@me/guilds", fields=from_it_on)
        return Identified(guild) in listed.json(list[Identified])


connect = DiscordLookups
