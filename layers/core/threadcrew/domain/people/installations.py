"""Installations: one app in one workspace, guild or linked chat, from linking through token renewal to the end."""

from typing import Literal

from threadcrew.domain.messages.message import app_of
from threadcrew.domain.record import Record
from threadcrew.domain.settings import App

CHECK_EVERY_S = 1800
SETTLES_IN_S = 300
"""A younger installation is never dropped by the periodic check, since its platform may not know of it yet."""
RENEW_WITHIN_S = 3 * 3600
RENEWAL_TAKES_S = 60

Ending = Literal["left", "revoked", "unlinked"]
"""Why an installation ended: the bot was removed, its token was refused, or an owner unlinked it."""


class Installation(Record, frozen=True):
    platform: str
    id: str
    linked_at: float = 0
    invited_to: str | None = None
    """The app's id, if an invitation linked the installation and not only the configuration."""
    name: str = ""
    owners: tuple[str, ...] = ()
    sealed_credentials: str = ""
    """The installation's own encrypted token, if any. It is kept a minute past the end, for the last notices."""
    token_expires_at: float | None = None
    renewing_until: float = 0
    moved_to: str | None = None
    """The chat's new id on its platform. Our records keep using the first id."""
    keeps_its_address: bool = False
    """Whether messages from `moved_to` are stored under `id`. Release 0.1.0 stored them under `moved_to`."""
    checked_at: float = 0
    ended_at: float = 0
    ended_by: Ending | None = None
    version: int = 0

    @property
    def key(self) -> str:
        return f"{self.platform}:{self.id}"

    @property
    def app(self) -> str:
        return app_of(self.platform, self.id)

    @property
    def due_at(self) -> float | None:
        """When the next check is due. A failed renewal is retried soon, since its refresh token may soon expire."""
        return None if self.ended_by else self.renewing_until or max(self.checked_at, self.linked_at) + CHECK_EVERY_S

    def belongs_to(self, app: App | None) -> bool:
        return app is not None and (self.id in app.installations or self.invited_to == app.id)

    def is_live(self, app: App | None) -> bool:
        return self.ended_by is None and self.belongs_to(app)

    def comes_back(self, app: App, heard_at: float) -> bool:
        """Whether a message revives an ended installation: a configured one, or one whose shared token was revoked."""
        if self.ended_by is None or heard_at <= self.ended_at or self.ended_by == "unlinked":
            return False
        is_shared_token = self.ended_by == "revoked" and self.invited_to == app.id
        return self.id in app.installations or is_shared_token

    def is_ended_by_word_from(self, id_: str, at: float) -> bool:
        """Whether a removal event applies. One that predates this install or comes from the chat's old id does not."""
        has_more_to_lose = self.ended_by is None or self.invited_to is not None
        return has_more_to_lose and id_ == (self.moved_to or self.id) and at >= int(self.linked_at)

    def needs_renewal(self, now: float) -> bool:
        return self.token_expires_at is not None and self.token_expires_at - now < RENEW_WITHIN_S

    def linked(self, now: float) -> "Installation":
        """Returns the installation newly linked, without any token from an earlier install."""
        return self.replace(linked_at=now, ended_at=0, ended_by=None, sealed_credentials="", renewing_until=0)

    def ended(self, by: Ending, now: float) -> "Installation":
        """Ends the installation. It loses its invitation and owners, unless only the app's shared token was revoked."""
        ended = self.replace(ended_at=now, ended_by=by, token_expires_at=None, renewing_until=0)
        return ended if by == "revoked" and not self.sealed_credentials else ended.replace(invited_to=None, owners=())


class Eviction(Record, frozen=True):
    """The pending clean-up after an installation, a person or a peer has lost access. It is due until it is done."""

    id: str
    at: float
    installation: str = ""
    identities: tuple[str, ...] = ()
    peers: tuple[str, ...] = ()
    has_run: bool = False
    version: int = 0
    shared_room: str = ""
    """A room whose guests may have lost bots."""

    @property
    def accounts(self) -> list[str]:
        """The ids of the web chat's accounts among `identities`."""
        return [each.removeprefix("web:") for each in self.identities if each.startswith("web:")]

    @property
    def due_at(self) -> float:
        """When the clean-up runs again, since the index of tasks is eventually consistent."""
        return self.at + 30


class Listener(Record, frozen=True):
    """The checkpoint of an app's listener, for a platform that does not resend events that a listener missed."""

    app: str
    heard_until: float = 0
    """Every message sent before this time is stored."""
    version: int = 0
