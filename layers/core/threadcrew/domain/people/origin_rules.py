"""An account that came from a platform or a provider has access only while its origin is admitted there."""

from typing import Literal

from threadcrew.domain.messages.message import platform_of
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.people.codes import digest
from threadcrew.domain.people.installations import Installation
from threadcrew.domain.people.person import OIDC, Person
from threadcrew.domain.settings import Settings

ASK_AFTER_S = 3600
LASTS_S = 24 * 3600
"""Access stops this long after the last successful check."""
RETRY_AFTER_S = 60

Status = Literal["valid", "unknown", "expired", "ended"]
"""`unknown` waits for the platform or provider to answer, and `expired` for the person to sign in at the provider.
Neither takes anything away for good. `ended` has voided all of the account's sign-ins and tokens."""


def admits_members(settings: Settings, installation: Installation, person: str) -> bool:
    """Whether the configuration gives this person an account for being a member of that installation."""
    app, web = settings.apps.get(installation.app), settings.web
    if not (app and web.sign_in_from_chat and installation.belongs_to(app)):
        return False
    return installation.id in app.installations or web.sign_in_from_invited or person in app.owners


def is_admitted(settings: Settings, origin: Person, source: Installation | None) -> bool:
    """Whether the current rules admit an origin as last verified. `source` is the installation that it was found in."""
    if origin.platform != OIDC:
        return bool(source and not source.ended_by and admits_members(settings, source, origin.id))
    provider, last = settings.web.oidc, origin.verification
    return bool(provider and last.source and provider.issuer in ("", last.source) and provider.admits(last.matches))


def known_status(origin: Person, now: float, *, admitted: bool) -> Status | None:
    """An origin's status from its record alone. None if it has to be checked again, or its access has to be ended."""
    last = origin.verification
    if origin.platform == OIDC and not last.source:
        return "expired"
    if origin.platform == OIDC and admitted and not last.sealed_token:
        return "valid" if now < last.at + LASTS_S else "expired"
    if admitted and now < last.at + ASK_AFTER_S:
        return "valid"
    return without_answer(origin, now, admitted=admitted) if now < last.retry_at else None


def without_answer(origin: Person, now: float, *, admitted: bool) -> Status:
    return "valid" if admitted and now < origin.verification.at + LASTS_S else "unknown"


def with_ownership(settings: Settings, account: Account, origin: Person) -> Account:
    """Applies the configuration's `owners` to an account: an owner that it has stopped naming is dismissed."""
    provider, last = settings.web.oidc, origin.verification
    if origin.platform == OIDC and not (last.source or account.configured_owner):
        if account.former_owners is None and provider and provider.owners:
            return account.replace(former_owners=tuple(map(digest, provider.owners)))
        return account
    if origin.platform == OIDC:
        is_named = bool(provider and provider.names_owner(last.matches))
    else:
        apps = (app for key, app in settings.apps.items() if platform_of(key) == origin.platform)
        is_named = any(origin.id in app.owners for app in apps)
    was_named = account.configured_owner or any(each in last.matches for each in account.former_owners or ())
    is_owner = account.owner and (is_named or not was_named)
    return account.replace(owner=is_owner, configured_owner=is_owner and is_named, former_owners=None)
