"""Asks a platform or an OpenID Connect provider whether an identity is still admitted. It needs the platform key."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from cryptography.fernet import InvalidToken

from threadcrew.accounts import oidc
from threadcrew.deployment import Deployment
from threadcrew.domain.messages.message import place_of, platform_of
from threadcrew.domain.people.codes import digest
from threadcrew.domain.people.installations import Installation
from threadcrew.domain.people.origin_rules import admits_members, is_admitted
from threadcrew.domain.people.person import DEACTIVATED, MEMBER, OIDC, Person, Verification
from threadcrew.domain.settings import Credentials
from threadcrew.log import log

_CALL_S, _SEARCH_S = 5, 10  # the API waits 20 seconds for the platform worker


class OriginCheck(NamedTuple):
    outcome: Literal["admitted", "not_admitted", "deactivated", "refused", "no_answer"]
    """`refused` means a rejected refresh token, which may only have expired from disuse."""
    verification: Verification


def ask(deployment: Deployment, origin: Person, first: str) -> OriginCheck:
    """Checks an origin with its provider or platform. `first` is the key of the installation to try first."""
    return _ask_provider(deployment, origin) if origin.platform == OIDC else _ask_platform(deployment, origin, first)


def from_provider(deployment: Deployment, issuer: str, vouched: oidc.Vouched, tokens: oidc.Tokens) -> Verification:
    matches = tuple(map(digest, vouched.matches))
    return Verification(issuer, deployment.clock(), matches, _encrypted_token(deployment, issuer, tokens))


def _ask_platform(deployment: Deployment, origin: Person, first: str) -> OriginCheck:
    last, began, in_doubt, is_deactivated = origin.verification, deployment.clock(), False, False
    for installation in _installations(deployment, origin, first):
        if deployment.clock() > began + _SEARCH_S:
            return OriginCheck("no_answer", last)
        if (roles := _roles(deployment, installation, origin)) is None:
            in_doubt = True
        elif DEACTIVATED in roles:
            is_deactivated = True
        elif MEMBER in roles or (roles and _is_let_in(deployment, installation, origin)):
            return OriginCheck("admitted", Verification(installation.key, deployment.clock()))
        elif installation.key == last.source:  # an outage elsewhere must not prolong access through this one
            last = Verification()
    if is_deactivated:
        return OriginCheck("deactivated", Verification())
    return OriginCheck("no_answer", last) if in_doubt else OriginCheck("not_admitted", Verification())


def _installations(deployment: Deployment, origin: Person, first: str) -> Iterator[Installation]:
    """The installations whose members get accounts. One with a revoked token counts, since a new token restores it."""
    settings, store, platform = deployment.settings, deployment.store, origin.platform
    apps = [app for key, app in settings.apps.items() if platform_of(key) == platform]
    likely = [first, origin.verification.source, *(f"{platform}:{id_}" for app in apps for id_ in app.installations)]

    def stored() -> Iterator[Installation]:
        yield from filter(None, map(store.installations.get, filter(None, dict.fromkeys(likely))))
        if settings.web.sign_in_from_invited:
            yield from (each for each in store.installations.all() if each.key not in likely)

    usable = (each for each in stored() if each.platform == platform and each.ended_by in (None, "revoked"))
    return (each for each in usable if admits_members(settings, each, origin.id))


def _roles(deployment: Deployment, installation: Installation, origin: Person) -> tuple[str, ...] | None:
    """The person's roles in an installation, or None if the platform does not answer."""
    if installation.ended_by:
        return None
    try:
        place = place_of(installation.moved_to or installation.id)
        return deployment.lookups(installation).roles_in(place, origin.id, _CALL_S)
    except Exception as error:
        log.warning("account not verified", installation=installation.key, reason=type(error).__name__)
        return None


def _is_let_in(deployment: Deployment, installation: Installation, origin: Person) -> bool:
    """Whether the person is admitted regardless of role: as an owner, or because an owner added them."""
    return origin.allowed or origin.id in (*installation.owners, *deployment.settings.apps[installation.app].owners)


def _ask_provider(deployment: Deployment, origin: Person) -> OriginCheck:
    settings, last = deployment.settings, origin.verification
    if not ((configured := settings.web.oidc) and is_admitted(settings, origin, None)):
        return OriginCheck("not_admitted", Verification())
    try:
        credentials, held = map(deployment.secret_store.decrypt, (configured.sealed_credentials, last.sealed_token))
        if held.api_url != credentials.api_url:  # a token goes only to the provider that gave it
            return OriginCheck("not_admitted", Verification())
        client = oidc.Client.of(configured.client_id, credentials, settings.url)
        tokens = client.refresh(held.refresh_token)
        last = last.replace(sealed_token=_encrypted_token(deployment, held.api_url, tokens) or last.sealed_token)
        vouched = client.vouched_by(tokens, None) if tokens.id_token else None
        if vouched and vouched.identity != origin.identity:
            raise oidc.Unusable("the ID token is another person's")
    except (oidc.GrantRefused, InvalidToken):
        return OriginCheck("refused", last.replace(at=0, sealed_token=""))
    except Exception as error:
        log.warning("account not verified", reason=oidc.reason_for(error))
        return OriginCheck("no_answer", last)
    matches = _matches_now(vouched, last)
    if not configured.admits(matches):
        return OriginCheck("not_admitted", Verification())
    return OriginCheck("admitted", last.replace(at=deployment.clock(), matches=matches))


def _matches_now(vouched: oidc.Vouched | None, last: Verification) -> tuple[str, ...]:
    """The rules that match after a token refresh. If the response omits the address's status, the last ones hold."""
    if vouched is None or vouched.undecided == "":
        return last.matches
    is_same = vouched.undecided and vouched.undecided.isascii() and digest(vouched.undecided.lower()) in last.matches
    return last.matches if is_same else tuple(map(digest, vouched.matches))


def _encrypted_token(deployment: Deployment, issuer: str, tokens: oidc.Tokens) -> str:
    if not tokens.refresh_token:
        return ""
    return deployment.secret_store.encrypt(Credentials(api_url=issuer, refresh_token=tokens.refresh_token))
