"""One row for each outside platform: its fake, and what the fault run, the soak and the marker watch must know of it.

A row states facts about the service. It reads none from our adapter, which could otherwise excuse its own faults.
"""

from collections.abc import Callable
from decimal import Decimal
from typing import Literal, NamedTuple

from tests.fakes import discord, slack, telegram
from tests.fakes.chat import Place, Said
from tests.fakes.feishu import FakeFeishu
from tests.fakes.feishu import state as feishu
from tests.fakes.teams import FakeTeams
from tests.fakes.teams import state as teams
from threadcrew.domain.messages.message import Address
from threadcrew.platforms import EXTERNAL


class Service(NamedTuple):
    fake: type
    private_rooms: dict[Address, Place]
    """Conversations of Bob's: our address for each, and its place in the fake."""
    plant: Callable = lambda chat, place, words: None
    """Leaves words in a private room without an event. Returns a link to them, if it has any. Default: nothing."""
    repeats_lost_posts: bool = False
    """It takes no idempotency key, and a bot cannot read what it has posted."""
    quotes: Literal["anywhere", "outside threads", "nowhere"] = "anywhere"
    """Where a person can reply to a message with a quotation of it."""
    room_for_files: str = ""
    """Alice's direct chat, if a bot gets no documents from a channel."""
    types_in_channels: bool = True
    """A channel shows a typing indicator."""
    has_long_posts: bool = False
    """A post holds over 12,000 characters."""
    deactivates_leavers: bool = False
    """Whoever leaves the company is reported as deactivated, and so is removed for good."""
    order: Callable = lambda chat, said: Decimal(said.id)
    tokens: Callable = lambda chat: ()
    """The tokens that it has issued for the app's secret, and would still take."""


def _plant_in_slack(chat, place, words):
    chat.said.append(said := {"channel": place.room, "ts": f"{chat.clock() - 60:.6f}", "user": "U0BOB", "text": words})
    return chat.link(Said(said["ts"], Place(place.room), {}))


def _plant_in_discord(chat, place, words):
    return chat.link(chat.say(words, "bob", room=place.room, thread=False, mention=False))


def _plant_in_feishu(chat, place, words):
    chat.say(words, "bob", room=place.room, mention=False)


def _plant_in_teams(chat, place, words):
    """A bot reads only what has reached it, so a link to a channel's thread leads to our own records."""
    if not place.thread:
        return None
    chat.messages[place.thread] = place
    return chat.link(Said(place.thread, place, {}))


_BOB, _GROUP, _ROOT = str(telegram.PEOPLE["bob"]), str(telegram.GROUP), "1700000000000"
_ROWS = {
    "slack": Service(
        slack.FakeSlack,
        {
            Address("slack", slack.TEAM, "D0PRIVATE"): Place("D0PRIVATE"),
            Address("slack", slack.TEAM, "C0PRIVATE", "1.000001"): Place("C0PRIVATE", "1.000001"),
        },
        _plant_in_slack,
        quotes="nowhere",
    ),
    "telegram": Service(
        telegram.FakeTelegram,
        {Address("telegram", chat, chat): Place(chat) for chat in (_BOB, _GROUP)},
        repeats_lost_posts=True,
    ),
    "discord": Service(
        discord.FakeDiscord,
        {Address("discord", discord.GUILD, discord.PRIVATE): Place(discord.PRIVATE)},
        _plant_in_discord,
    ),
    "feishu": Service(
        FakeFeishu,
        {
            Address("feishu", feishu.TENANT, f"@{feishu.PEOPLE['bob']}"): Place(feishu.DIRECT_CHATS["bob"]),
            Address("feishu", feishu.TENANT, feishu.PRIVATE): Place(feishu.PRIVATE),
        },
        _plant_in_feishu,
        quotes="outside threads",
        deactivates_leavers=True,
        types_in_channels=False,
        order=lambda chat, said: int(chat.messages[said.id]["create_time"]),
        tokens=lambda chat: chat.tokens,
    ),
    "teams": Service(
        FakeTeams,
        {
            Address("teams", teams.TENANT, f"@{teams.PEOPLE['bob']}"): Place(teams.chat_id("bob")),
            Address("teams", teams.TENANT, teams.room_of(teams.GROUP)): Place(teams.GROUP),
            Address("teams", teams.TENANT, teams.room_of(teams.RANDOM), _ROOT): Place(teams.RANDOM, _ROOT),
        },
        _plant_in_teams,
        repeats_lost_posts=True,
        room_for_files=teams.chat_id("alice"),
        types_in_channels=False,
        has_long_posts=True,
        tokens=lambda chat: chat.tokens,
    ),
}
SERVICES = {name: _ROWS[name] for name in EXTERNAL}
REPEATING = [name for name, service in SERVICES.items() if service.repeats_lost_posts]
_WEB = Service(object, {}, quotes="nowhere")


def service_of(chat):
    """The web chat has no row, and gets the defaults."""
    return SERVICES.get(chat.name, _WEB)
