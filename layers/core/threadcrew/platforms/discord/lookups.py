from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from threadcrew.domain.messages import mentions
from threadcrew.domain.messages.message import Address, Attachment, Author, Mention, Message
from threadcrew.domain.people.audience import Audience
from threadcrew.domain.people.installations import Ending
from threadcrew.domain.settings import App, Credentials
from threadcrew.domain.task.attempt_results import Privacy
from threadcrew.platforms import content, http
from threadcrew.platforms.contract import Lookups, Refused, Unauthorized
from threadcrew.platforms.discord import api, messages, permissions
from threadcrew.platforms.discord.inbound import VIEW_CHANNEL
from threadcrew.platforms.discord.messages import PRIVATE_THREAD, Channel, DiscordMessage, Member, author_of
from threadcrew.platforms.discord.permissions import Guild, Room
from threadcrew.platforms.name_search import MOST_FOR_A_HISTORY, NameSearch

_PAGE = 100
_LONGEST_TITLE = 100
_OPENING = 5
"""How many of a thread's oldest messages to read, to find the first one that is not a system message."""


class _NamedChannel(Channel, frozen=True):
    name: str | None = None
    guild_id: str | None = None
    nsfw: bool = False


class DiscordLookups(Lookups):
    def __init__(self, app: App, credentials: Credentials) -> None:
        self._us = app.user_id
        self._credentials = credentials

    def name(self, mention: Mention, address: Address, within_s: float = http.USUAL_S) -> str:
        """Look up a name. For a forward's writer, the mention's id is the original's `channel/message`."""
        get, guild = partial(api.call, self._credentials, "GET", within_s=within_s), address.installation
        if mention.kind == "person":
            member = get(f"/guilds/{guild}/members/{mention.id}").json(Member)
            return author_of(member.user, member).name if member.user else ""
        if mention.kind == "group":
            return next((role.name for role in get(f"/guilds/{guild}").json(Guild).roles if role.id == mention.id), "")
        channel_id, _, message_id = mention.id.partition("/")
        channel = get(f"/channels/{channel_id}").json(_NamedChannel)
        if not self._is_visible(channel, address, within_s):
            return ""
        if mention.kind == "channel":
            return channel.name or ""
        original = get(f"/channels/{channel_id}/messages/{message_id}").json(DiscordMessage)
        return author_of(original.author, original.member).name

    def _is_visible(self, channel: _NamedChannel, address: Address, within_s: float) -> bool:
        """Whether all who can read the conversation can see this channel too."""
        if channel.id in (address.room, address.thread):
            return True
        place = address.replace(room=channel.parent or channel.id, thread=channel.id if channel.parent else "")
        return channel.guild_id == address.installation and self.privacy(place, within_s) == "public"

    def find_member(self, author: Author, address: Address) -> Author | None:
        """Count anyone who can see the channel, since it has no members of its own."""
        with http.harmless(api.UNKNOWN_MEMBER, api.UNKNOWN_CHANNEL):
            found = api.call(self._credentials, "GET", f"/guilds/{address.installation}/members/{author.id}")
            member = found.json(Member)
            if self._can_see(author.id, member, address):
                return author_of(member.user, member) if member.user else author
        return None

    def _can_see(self, person: str, member: Member, address: Address) -> bool:
        """Whether a member can see a conversation. A private thread is for its members and for thread managers."""
        place, room, guild = self._channels_and_guild(address, http.USUAL_S)
        allowed = permissions.in_room(address.installation, guild, room, person, member.roles)
        if not allowed & VIEW_CHANNEL:
            return False
        if place.type != PRIVATE_THREAD or allowed & permissions.MANAGE_THREADS:
            return True
        with http.harmless(api.UNKNOWN_MEMBER):
            api.call(self._credentials, "GET", f"/channels/{address.thread}/thread-members/{person}")
            return True
        return False

    def _channels_and_guild(self, address: Address, within_s: float) -> tuple[Channel, Room, Guild]:
        """Fetch the thread (or else the channel), the channel and the guild."""
        paths = f"/channels/{address.thread or address.room}", f"/channels/{address.room}"
        get = partial(api.call, self._credentials, "GET", within_s=within_s)
        with ThreadPoolExecutor() as threads:  # one after another, they could outlast the time to acknowledge
            place, room, guild = threads.map(get, (*paths, f"/guilds/{address.installation}"))
        return place.json(Channel), room.json(Room), guild.json(Guild)

    def roles_in(self, installation: str, person: str, within_s: float = http.USUAL_S) -> tuple[str, ...]:
        with http.harmless(api.UNKNOWN_MEMBER):
            found = api.call(self._credentials, "GET", f"/guilds/{installation}/members/{person}", within_s)
            if (member := found.json(Member)).user is None:
                raise http.ResponseUnreadable("the member has no user")
            return author_of(member.user, member).roles
        return ()

    def id_at(self, moment: float) -> str:
        return messages.snowflake_at(moment)

    def privacy(self, address: Address, within_s: float = http.USUAL_S) -> Privacy:
        """A room is public if the role @everyone can see it, and can connect if it is a voice channel."""
        with http.harmless(api.MISSING_ACCESS):
            place, room, guild = self._channels_and_guild(address, within_s)
            is_open = permissions.everyone_has(address.installation, guild, room, room.to_enter)
            if is_open and place.type != PRIVATE_THREAD:
                return "public"
        return "private"

    def audience(self, address: Address) -> Audience:
        """A channel is public if no member is kept from its history. Guests can join only voice channels."""
        get, guild = partial(api.call, self._credentials, "GET"), address.installation
        found = get(f"/channels/{address.room}")
        channel, thread = found.json(_NamedChannel), address.thread and get(f"/channels/{address.thread}").json(Channel)
        if channel.guild_id != guild or channel.parent or (thread and thread.parent != channel.id):
            return Audience(address)
        if thread and thread.type == PRIVATE_THREAD:
            return Audience(address, has_outsiders=False)
        is_open = permissions.is_open_to_all(guild, get(f"/guilds/{guild}").json(Guild), found.json(Room))
        return Audience(address.replace(thread=""), is_open and not channel.nsfw, channel.type in permissions.VOICE)

    def hides_history(self, room: Address) -> bool:
        get, guild = partial(api.call, self._credentials, "GET"), room.installation
        found = get(f"/channels/{room.room}")
        if found.json(_NamedChannel).guild_id is None:  # a direct chat
            return False
        return permissions.hides_history(guild, get(f"/guilds/{guild}").json(Guild), found.json(Room), self._us)

    def room_name(self, address: Address, within_s: float = http.USUAL_S) -> str | None:
        if not address.room.isdecimal():
            return None
        with http.harmless(api.UNKNOWN_CHANNEL, api.MISSING_ACCESS):
            channel = api.call(self._credentials, "GET", f"/channels/{address.room}", within_s).json(_NamedChannel)
            if channel.guild_id == address.installation:
                return (channel.name or "") if self.privacy(address, within_s) == "public" else ""
        return None

    def history(self, before: Message, count: int) -> list[Message]:
        address, earlier, fetched, oldest = before.address, list[DiscordMessage](), 0, before.id
        while (limit := min(count - fetched, _PAGE)) > 0:
            page, size = self._page(address, before=oldest, limit=str(limit))
            earlier, fetched = page + earlier, fetched + size
            if size < limit or not page:
                break
            oldest = page[0].id
        else:
            earlier = self._opening(address, oldest) + earlier
        originals = [said.original for said in earlier]
        others = [said for said in originals if said.is_said and said.author.id != self._us]
        converted = [said.as_message(address, self._us) for said in others]
        wanted = (mention for message in (*converted[:1], *reversed(converted)) for mention in message.mentions)
        found = NameSearch(self, address, wanted, http.USUAL_S, MOST_FOR_A_HISTORY).found()
        return [mentions.named(message, found) for message in converted]

    def _opening(self, address: Address, before: str) -> list[DiscordMessage]:
        """Return a thread's first message, if it is older than `before`. No message predates the thread's id."""
        if not address.thread:
            return []
        page, _ = self._page(address, after=str(int(address.thread) - 1), limit=str(_OPENING))
        return [said for said in page if said.original.is_said and int(said.id) < int(before)][:1]

    def _page(self, address: Address, **asked: str) -> tuple[list[DiscordMessage], int]:
        """Return a page of messages, oldest first, and how many Discord sent."""
        path = f"/channels/{address.thread or address.room}/messages"
        page = api.call(self._credentials, "GET", path, fields=asked).json(list[object])
        return sorted(content.decodable(page, DiscordMessage.of), key=lambda said: int(said.id)), len(page)

    def thread_under(self, message: Message, title: str) -> Address:
        """Start a thread, which gets the message's id. Where we may not, the answer is a reply in the channel."""
        address, path = message.address, f"/channels/{message.address.room}/messages/{message.id}/threads"
        if address.thread:
            return address
        with suppress(http.Declined):
            with http.harmless(api.HAS_A_THREAD):
                api.call(self._credentials, "POST", path, json={"name": title[:_LONGEST_TITLE]})
            return address.replace(thread=message.id)
        return address

    def download(self, attachment: Attachment) -> tuple[Attachment, Iterator[bytes]]:
        """Download an attachment. Its URL is signed for about a day, and needs no token."""
        if not http.is_at(attachment.source, self._credentials.api_url, "discordapp.com", "discordapp.net"):
            raise Refused("it is not kept at Discord")
        return attachment, http.chunks(http.download(attachment.source, {"User-Agent": api.USER_AGENT}))

    def ending(self, installation: str) -> Ending | None:
        """Confirm a removal in the bot's guild list, since Discord can wrongly call a guild unknown."""
        try:
            api.call(self._credentials, "GET", f"/guilds/{installation}")
        except Unauthorized:
            return "revoked"
        except http.Declined as refusal:
            if refusal.code in (api.UNKNOWN_GUILD, api.MISSING_ACCESS) and not self._lists(installation):
                return "left"
        return None

    def _lists(self, guild: str) -> bool:
        from_it_on = {"after": str(int(guild) - 1), "limit": "1"}
        listed = api.call(self._credentials, "GET", "/users/@me/guilds", fields=from_it_on)
        return messages.Identified(guild) in listed.json(list[messages.Identified])


connect = DiscordLookups
