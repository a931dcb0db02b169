"""One app in one workspace, guild or linked chat: granted, renewed and taken back."""

from typing import Literal

from threadcrew.domain.messages.message import app_of
from threadcrew.domain.record import Record
from threadcrew.domain.settings import App

CHECK_EVERY_S = 1800
SETTLES_IN_S = 300
"""A platform may not know of a newer one yet, so no comparison drops it."""
RENEW_WITHIN_S = 3 * 3600
RENEWAL_TAKES_S = 60

Ending = Literal["left", "revoked", "unlinked"]
"""The platform put us out, or refused our token, or an owner wanted it."""


class Installation(Record, frozen=True):
    platform: str
    id: str
    linked_at: float = 0
    invited_to: str | None = None
    """The id of the app, if an invitation linked it and not only the configuration."""
    name: str = ""
    owners: tuple[str, ...] = ()
    sealed_credentials: str = ""
    """Where each has a token of its own. It outlasts an ending by a minute, for the last notices."""
    token_expires_at: float | None = None
    renewing_until: float = 0
    moved_to: str | None = None
    """The id that the platform now has for it. Everything of ours goes on using the first."""
    keeps_its_address: bool = False
    """What is said under `moved_to` is stored under `id`. Release 0.1.0 stored it under `moved_to`, where it stays."""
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
        """A renewal that came to nothing is soon tried again: its refresh token may be good only a little longer."""
        return None if self.ended_by else self.renewing_until or max(self.checked_at, self.linked_at) + CHECK_EVERY_S

    def belongs_to(self, app: App | None) -> bool:
        return app is not None and (self.id in app.installations or self.invited_to == app.id)

    def is_live(self, app: App | None) -> bool:
        return self.ended_by is None and self.belongs_to(app)

    def comes_back(self, app: App, heard_at: float) -> bool:
        """A later message shows that we are there again. What people took back needs the configuration's word."""
        if self.ended_by is None or heard_at <= self.ended_at or self.ended_by == "unlinked":
            return False
        is_shared_token = self.ended_by == "revoked" and self.invited_to == app.id
        return self.id in app.installations or is_shared_token

    def is_ended_by_word_from(self, id_: str, at: float) -> bool:
        """Not by one that is late, and about an earlier stay, nor by one from the chat that it has moved out of."""
        has_more_to_lose = self.ended_by is None or self.invited_to is not None
        return has_more_to_lose and id_ == (self.moved_to or self.id) and at >= int(self.linked_at)

    def needs_renewal(self, now: float) -> bool:
        return self.token_expires_at is not None and self.token_expires_at - now < RENEW_WITHIN_S

    def linked(self, now: float) -> "Installation":
        """No token of an earlier stay carries over."""
        return self.replace(linked_at=now, ended_at=0, ended_by=None, sealed_credentials="", renewing_until=0)

    def ended(self, by: Ending, now: float) -> "Installation":
        """Its invitation and its owners go too, unless all that went wrong is the token that the whole app shares."""
        ended = self.replace(ended_at=now, ended_by=by, token_expires_at=None, renewing_until=0)
        return ended if by == "revoked" and not self.sealed_credentials else ended.replace(invited_to=None, owners=())


class Eviction(Record, frozen=True):
    """What is left to do once an installation, a person or a peer has lost access. It stays due until then."""

    id: str
    at: float
    installation: str = ""
    identities: tuple[str, ...] = ()
    peers: tuple[str, ...] = ()
    has_run: bool = False
    version: int = 0

    @property
    def accounts(self) -> list[str]:
        """The ids of the web chat's accounts among `identities`."""
        return [each.removeprefix("web:") for each in self.identities if each.startswith("web:")]

    @property
    def due_at(self) -> float:
        """The list of tasks may lag, so it is gone through again by then."""
        return self.at + 30


class Listener(Record, frozen=True):
    """How far an app's listener has come, where the platform does not repeat what was said while none ran."""

    app: str
    heard_until: float = 0
    """All that was said before this time is stored."""
    version: int = 0
