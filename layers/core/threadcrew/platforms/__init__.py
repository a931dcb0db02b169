"""The platforms. Each is a folder with an `inbound`, a `lookups` and an `outbound` module, imported when needed."""

from functools import lru_cache
from importlib import import_module
from typing import Any

from threadcrew.domain.federation.calls import PEER
from threadcrew.domain.files.file import MB
from threadcrew.domain.messages.message import Address
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms.chat_moves import ChatMoves
from threadcrew.platforms.contract import Deletions, Grants, Home, Inbound, Lookups, Outbound, Platform
from threadcrew.platforms.events import Moved
from threadcrew.platforms.web.inbound import APP

PLATFORMS = {
    "slack": Platform(
        "Slack",
        webhooks=("/slack/events", "/slack/actions"),
        oauth_path="/slack/oauth",
        threads_are_replies=True,
        person_ids="[UW][A-Z0-9]+",
        largest_upload=50 * MB,  # Slack takes more, but a post has to be sent within seconds
        has_history=True,
        stream_every_s=2,
        typing_lasts_s=90,
        quoting="mention",
    ),
    "telegram": Platform(
        "Telegram",
        webhooks=("/telegram/webhook",),
        task_rooms_are_threads=True,
        person_ids="[1-9][0-9]{0,15}",  # at most 52 bits, and so shorter than any of Discord's
        reaches_strangers=True,
        largest_download=20 * MB,
        largest_upload=50 * 1000**2,
        splits_within_s=0.45,
        edit_every_s=10,
        stream_every_s=4,
        typing_lasts_s=4,
        press_lasts_s=10,
        has_ephemeral_links=False,
    ),
    "discord": Platform(
        "Discord",
        webhooks=("/discord/interactions", "/discord/events"),
        replies_in="application/json",
        task_rooms_are_threads=True,
        reaches_strangers=True,
        has_private_threads=True,
        direct_chat_prefix="@",
        person_ids="[1-9][0-9]{16,19}",
        largest_upload=10 * MB,
        has_history=True,
        hears_everything=False,
        stream_every_s=2,
        typing_lasts_s=8,
        quoting="ask",
    ),
    "web": Platform("Threadcrew's own chat", own_app=APP, shows_kept_files=True, edit_every_s=2, stream_every_s=1),
}
_AT_A_PEER = Platform("another team's chat")
_WITH_CHAT_MOVES = ("telegram",)


def platform_at(address: Address) -> Platform:
    """Also for a task that a peer has called for, which has no adapter: nothing is ever posted there."""
    return _AT_A_PEER if address.platform == PEER else PLATFORMS[address.platform]


def direct_chat(platform: str, app: App, person: str, preferred: str = "") -> Address:
    """Where we write to a person. It goes through their own chat if that is linked, or the `preferred` installation."""
    linked = [each for each in (person, preferred) if each in app.installations]
    installation = next(iter((*linked, *app.installations)), person)
    return Address(platform, installation, PLATFORMS[platform].direct_chat_prefix + person)


def as_task_room(place: Address) -> Address:
    return place if platform_at(place).task_rooms_are_threads else place.replace(thread="")


def circle_of(place: Address) -> str:
    """Names all who can read there. A thread that can be a room of its own can be a private one."""
    return place.conversation if place.thread and platform_at(place).task_rooms_are_threads else place.room_key


@lru_cache(maxsize=16)
def inbound(platform: str, app: App, credentials: Credentials) -> Inbound:
    adapter: Inbound = _connect(platform, "inbound", app, credentials)
    return adapter


@lru_cache(maxsize=64)
def lookups(platform: str, app: App, credentials: Credentials, move: Moved | None = None) -> Lookups:
    if move and (moves := chat_moves(platform, app, credentials)):
        return moves.lookups(move)
    adapter: Lookups = _connect(platform, "lookups", app, credentials)
    return adapter


@lru_cache(maxsize=64)
def outbound(platform: str, app: App, credentials: Credentials, home: Home, move: Moved | None = None) -> Outbound:
    if move and (moves := chat_moves(platform, app, credentials)):
        return moves.outbound(move)
    adapter: Outbound = _connect(platform, "outbound", app, credentials, home)
    return adapter


def chat_moves(platform: str, app: App, credentials: Credentials) -> ChatMoves | None:
    """None where a chat keeps its id for good."""
    return _connect(platform, "chat_moves", app, credentials) if platform in _WITH_CHAT_MOVES else None


def deletions(platform: str, app: App, credentials: Credentials) -> Deletions:
    adapter: Deletions = _connect(platform, "deletions", app, credentials)
    return adapter


def grants(platform: str, app: App, credentials: Credentials) -> Grants:
    adapter: Grants = _connect(platform, "grants", app, credentials)
    return adapter


def _connect(platform: str, module: str, *arguments: object) -> Any:
    return import_module(f"{__name__}.{platform}.{module}").connect(*arguments)
