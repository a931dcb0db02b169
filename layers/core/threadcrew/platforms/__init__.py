"""The table of platforms, and access to their adapters.

Each platform is a folder whose `__init__` holds only its manifest. Its adapters are imported on first use: the modules
`inbound`, `outbound` and, if the defaults do not suffice, `lookups`. Each has a `connect` that makes the adapter.

To add a platform, follow these steps. Telegram's folders are the simplest example. `platforms/contract.py` gives the
form of ids, marks the required methods as abstract, and states each optional one's fallback.

1. Make `platforms/NAME/`, with these modules:
   - `__init__` holds only `MANIFEST`, a `Platform` with a title, `webhooks`, `person_ids`, `typed_person_ids`,
     `typed_room_ids` and `example_person_id`. The console, the configuration and the hosts learn the platform from it.
   - `inbound` has `connect(app, credentials)`, which returns an `Inbound`. Its `is_authentic` gets the headers' names
     in lower case, and its `read` returns an `InboundMessage`. Give the author the role `MEMBER` from
     `domain/people/person.py`, and the message a `key` that is the same on every delivery.
   - `outbound` has `connect(app, credentials, home)`, which returns an `Outbound` with `render`, `send` and `edit`.
     `platforms/http.py` makes requests. A message's `order` must sort with that of our posts, or typed answers are
     refused as too early.
   - `lookups` is optional. Schedules need its `find_member`.
   - `archive` is optional. Without it, `read_room` gives the messages that Threadcrew has stored.
2. Add the manifest to `PLATFORMS` in `platforms/__init__.py`.
3. Make the package `infra/threadcrew_infra/platforms/NAME/`:
   - `section` has `SECTION`, a subclass of `PlatformSection` with a docstring under each key. Declare secrets as
     `Hidden`. Both names are in `infra/threadcrew_infra/config/platforms.py`. Its `credentials` need a `token`, or a
     `token_url` and a `client_secret`. Otherwise nothing is posted.
   - `setup` has `SETUP`, a subclass of `Setup` with your `name`. Its `identify` returns the app with a `user_id`, and
     the `installations` that are linked from the start. A message from any other gets a 200 and no answer, and the log
     says `not linked`.
   - `guide.txt` is what `threadcrew connect` prints. It must show your section, and a literal `$` is written `$$`.
     Begin each variable with the platform's name, so that hosts keep its secrets from their agents.
4. For AWS, add each webhook to the ingress's `Events` in `template.yaml`. API Gateway throttles by route, so with a
   shared route a flood at one platform's address would shut out the others.
5. Run `tests/unit/platforms/test_platform_table.py`. Then add your section to `threadcrew.yaml`, run `threadcrew up`,
   and post to the webhook. `threadcrew tasks list` shows what arrived.
6. Write a fake in `tests/fakes/`, and give it a row in `tests/fakes/platforms.py` and a fixture of the platform's name
   in `tests/conftest.py`. The fault run, the soak and the marker watch then include it. Run
   `tests/contract/test_platforms.py`. That suite also expects optional methods, such as reactions.

Where a platform differs, look here first:

- Its token has to be fetched: `platforms/fetched_tokens.py`.
- It has error codes: raise `http.Declined`, and pass over one with `http.harmless`.
- It limits calls a second: `platforms/pacing.py`.
- It wants JSON in every response: `replies_in` and `Inbound.acknowledge_other`.
- It shows a room's id in another form than ours: `pasted_room_ids`.
- Its ids do not sort: return a `Sent`.
- Its events leave out a quotation, a room or a thread: set `is_partial`, and write the `complete` methods of `Lookups`.
- It says something once that is needed later: `keeps_notes` and `platforms/notes.py`.
- Its rooms differ: `can_upload`, `stream` and `show_typing` are told the room, and `send_ephemeral` may raise
  `NotPrivateHere`.
- A person has to accept a file: `uploads_on_consent`.
"""

import re
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import unquote

from threadcrew.domain.federation.calls import PEER
from threadcrew.domain.messages.message import Address
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms import discord, feishu, slack, teams, telegram, web
from threadcrew.platforms.chat_moves import ChatMoves
from threadcrew.platforms.contract import Deletions, Grants, Home, Inbound, Lookups, Outbound, Platform
from threadcrew.platforms.events import Moved

if TYPE_CHECKING:
    from threadcrew.platforms.archive import Access, Archive
    from threadcrew.platforms.notes import Notes

PLATFORMS = {
    "slack": slack.MANIFEST,
    "telegram": telegram.MANIFEST,
    "discord": discord.MANIFEST,
    "feishu": feishu.MANIFEST,
    "teams": teams.MANIFEST,
    "web": web.MANIFEST,
}
EXTERNAL = {name: platform for name, platform in PLATFORMS.items() if not platform.own_app}
"""The platforms that have a section in the configuration, and a set-up in `threadcrew_infra.platforms`."""

_AT_A_PEER = Platform("another team's chat")


def platform_at(address: Address) -> Platform:
    """The manifest for an address. A peer's call gets a placeholder with no adapter: nothing is posted there."""
    return _AT_A_PEER if address.platform == PEER else PLATFORMS[address.platform]


def with_our_room_id(typed: str) -> str:
    """Replaces a room's id or link, as its platform shows it, with our id. A `platform:` or `peer/` before it stays."""
    for pasted in filter(None, (platform.pasted_room_ids for platform in EXTERNAL.values())):
        if found := re.fullmatch(rf"((?:[\w@-]+[:/]){{0,2}}?){pasted}", typed):
            return found[1] + unquote(found[2])
    return typed


def direct_chat_beside(place: Address, person: str) -> Address:
    """The address of a person's direct chat, in the installation of `place`."""
    return place.replace(room=PLATFORMS[place.platform].direct_chat_prefix + person, thread="")


def direct_chat(platform: str, app: App, person: str, preferred: str = "") -> Address:
    """The address of a person's direct chat: in their own installation if that is linked, or else in `preferred`."""
    linked = [each for each in (person, preferred) if each in app.installations]
    installation = next(iter((*linked, *app.installations)), person)
    return Address(platform, installation, PLATFORMS[platform].direct_chat_prefix + person)


def as_task_room(place: Address) -> Address:
    return place if platform_at(place).task_rooms_are_threads else place.replace(thread="")


def circle_of(place: Address) -> str:
    """A key for the audience of an address. Where task rooms are threads, a thread may be private, and has its own."""
    return place.conversation if place.thread and platform_at(place).task_rooms_are_threads else place.room_key


@lru_cache(maxsize=16)
def inbound(platform: str, app: App, credentials: Credentials) -> Inbound:
    return cast(Inbound, _connect(platform, "inbound", app, credentials))


@lru_cache(maxsize=64)
def lookups(
    platform: str, app: App, credentials: Credentials, move: Moved | None = None, notes: "Notes | None" = None
) -> Lookups:
    if move and (moves := chat_moves(platform, app, credentials)):
        return moves.lookups(move)
    if not find_spec(f"{__name__}.{platform}.lookups"):
        return Lookups()
    shared = [notes] if PLATFORMS[platform].keeps_notes else []
    return cast(Lookups, _connect(platform, "lookups", app, credentials, *shared))


@lru_cache(maxsize=64)
def outbound(platform: str, app: App, credentials: Credentials, home: Home, move: Moved | None = None) -> Outbound:
    if move and (moves := chat_moves(platform, app, credentials)):
        return moves.outbound(move)
    return cast(Outbound, _connect(platform, "outbound", app, credentials, home))


def chat_moves(platform: str, app: App, credentials: Credentials) -> ChatMoves | None:
    """The adapter for chats that get a new id, or None on a platform where ids never change."""
    return _connect(platform, "chat_moves", app, credentials) if PLATFORMS[platform].has_chat_moves else None


def open_archive(access: "Access") -> "Archive":
    """The platform's own archive, or else the messages that we have stored."""
    from threadcrew.platforms.stored_archive import StoredArchive

    platform = access.installation.platform
    has_own = find_spec(f"{__name__}.{platform}.archive")
    return cast("Archive", _connect(platform, "archive", access)) if has_own else StoredArchive(access)


def deletions(platform: str, app: App, credentials: Credentials) -> Deletions:
    return cast(Deletions, _connect(platform, "deletions", app, credentials))


def grants(platform: str, app: App, credentials: Credentials) -> Grants:
    return cast(Grants, _connect(platform, "grants", app, credentials))


def _connect(platform: str, module: str, *arguments: object) -> Any:
    return import_module(f"{__name__}.{platform}.{module}").connect(*arguments)
