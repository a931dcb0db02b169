"""`Deployment`: the store, ports, secrets and cached settings that a function uses. Each engine builds one."""

import time
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from threadcrew import platforms
from threadcrew.domain.bots.catalog import Card, TaskRoom
from threadcrew.domain.messages.message import Address, platform_of
from threadcrew.domain.people.installations import Installation
from threadcrew.domain.settings import App, Credentials, Model, ModelKey, Settings
from threadcrew.domain.task.effects import Signal
from threadcrew.domain.triggers.trigger import Messages, Trigger
from threadcrew.log import log
from threadcrew.platforms import PLATFORMS
from threadcrew.platforms.contract import Lookups
from threadcrew.platforms.events import Moved
from threadcrew.platforms.notes import Notes
from threadcrew.ports import Blobs, Converter, Signals
from threadcrew.secret_store import SecretStore
from threadcrew.store import Store

T = TypeVar("T")

_DEFAULTS = Settings()


class Deployment:
    def __init__(
        self,
        store: Store,
        blobs: Blobs,
        signals: Signals,
        converter: Converter,
        read_secret: Callable[[str], str],
        clock: Callable[[], float] = time.time,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.store = store
        self.blobs = blobs
        self.signals = signals
        self.converter = converter
        self.clock = clock
        self.sleep = sleep
        self.secret_store = SecretStore(lambda name: self._cached(name, lambda: read_secret(name)))
        self.seen_to_open_think: set[Model] = set()
        self.first_ids: dict[str, str] = {}
        """Maps the key of a chat that may have moved to the id that our records use for it."""
        self.unknown_chats: set[str] = set()
        """The keys of unknown chats for which we have asked the platform whether one of ours has moved there."""
        self.pressure_until: dict[tuple[str, bool], float] = {}
        """Until when `delivery.pressure` holds back an installation's reactions, or its edits."""
        self._cache: dict[Hashable, Any] = {}
        self._cached_at = 0.0
        self._cards: tuple[str, dict[tuple[str, int], list[Card]]] = "", {}

    @property
    def settings(self) -> Settings:
        return self._cached(Settings, self.store.settings)

    def recent_cards(self, room_index: str, most: int) -> list[Card]:
        """Cached bot cards, for listing only. Permission checks read the cards afresh.

        The cards outlast a refresh, and are read again only once some card has changed.
        """
        revision, (known, cards) = self._cached(Card, self.store.bots.revision), self._cards
        if revision != known:
            cards = {}
            self._cards = revision, cards
        if (room_index, most) not in cards:
            cards[room_index, most] = self.store.bots.cards_on(room_index, most)
        return cards[room_index, most]

    @property
    def message_triggers(self) -> list[Trigger]:
        """Cached like the settings, so that a message in a room without triggers needs no read of its own."""
        return [each for each in self.recent_triggers() if isinstance(each.source, Messages)]

    def watching(self, place: Address) -> list[Trigger]:
        return [each for each in self.message_triggers if each.address.room_key == place.room_key]

    def tool_key(self, name: str, url: str) -> ModelKey | None:
        """Return a tool's key, or None if it was stored for another URL, as during a change of configuration."""
        if (key := self.secret_store.tool_key(name, url)) is None:
            self.refresh()
        return key or self.secret_store.tool_key(name, url)

    def recent_triggers(self) -> list[Trigger]:
        """Cached like the settings, for listing and matching. Whatever acts on a trigger reads it afresh."""
        return self._cached(Trigger, self.store.triggers.all)

    def opens_think(self, model: Model) -> bool | None:
        """Whether the model's output starts inside its reasoning, as a trial found. None if unknown."""
        if model in self.seen_to_open_think:
            return True
        found = self._cached(model, lambda: self.store.opens_think(model))
        if found is None:
            self._cache.pop(model, None)
        return found

    def task_room(self, address: Address) -> TaskRoom | None:
        """The task room's record. It can be cached: it exists before anyone joins, and never changes."""
        room = platforms.as_task_room(address)
        return self._cached(room, lambda: self.store.conversations.task_room(room))

    def app(self, key: str) -> App | None:
        return self.settings.apps.get(key) or PLATFORMS[platform_of(key)].own_app

    def installation(self, address: Address) -> Installation | None:
        """The installation, or None if it is not linked. It is never cached, so an uninstall applies at once."""
        if PLATFORMS[address.platform].own_app:
            return Installation(address.platform, address.installation)
        installation = self.store.installations.get(address.installation_key)
        if installation and not (installation.ended_by or installation.belongs_to(self.app(address.app))):
            self.refresh()  # the configuration may have linked it a moment ago
        return installation if installation and installation.is_live(self.app(address.app)) else None

    def credentials(self, app_key: str, installation: Installation | None = None) -> Credentials:
        """An app's credentials for one installation. One installed by OAuth never gets the configured token."""
        app = self.app(app_key)
        shared = self._decrypted(app.sealed_credentials if app else "")
        if not (app and installation and PLATFORMS[installation.platform].oauth_path):
            return shared
        if installation.id in app.installations and not installation.sealed_credentials:
            return shared
        own = self._decrypted(installation.sealed_credentials)
        return shared.replace(token=own.token, refresh_token=own.refresh_token)

    def lookups(self, installation: Installation) -> Lookups:
        app = self.app(installation.app)
        assert app, "an installation belongs to an app"
        credentials = self.credentials(installation.app, installation)
        notes = self.notes(installation.platform) if PLATFORMS[installation.platform].keeps_notes else None
        return platforms.lookups(installation.platform, app, credentials, Moved.of(installation), notes)

    def notes(self, platform: str) -> Notes:
        return Notes(self.store, platform, self.clock)

    def send(self, signals: Iterable[Signal]) -> None:
        """Sends signals and logs failures. Guarantee 4: the records are committed, so the sweeper will retry."""
        for signal in signals:
            try:
                self.signals.send(signal)
            except Exception:
                log.exception("signal lost", signal=type(signal).__name__)

    def refresh(self) -> None:
        """Clears the cache of settings and secrets."""
        self._cache, self._cached_at = {}, self.clock()

    def _decrypted(self, credentials: str) -> Credentials:
        return self.secret_store.decrypt(credentials) if credentials else Credentials()

    def _cached(self, key: Hashable, read: Callable[[], T]) -> T:
        if self.clock() >= self._cached_at + self._cache.get(Settings, _DEFAULTS).limits.refresh_s:
            self.refresh()
        cache = self._cache
        if key not in cache:
            cache[key] = read()
        value: T = cache[key]
        return value
