"""Compares an installation with its platform, and renews its token. An outage or a doubt drops nothing."""

from collections.abc import Callable
from typing import Any, TypedDict

from threadcrew import platforms
from threadcrew.app.installation_worker.evictions import evict
from threadcrew.deployment import Deployment
from threadcrew.domain.messages.message import place_of
from threadcrew.domain.people.installations import RENEWAL_TAKES_S, SETTLES_IN_S, Ending, Installation
from threadcrew.domain.settings import App, Credentials
from threadcrew.domain.task.effects import Evict
from threadcrew.log import log
from threadcrew.platforms.contract import OAuthToken, Refused, Unauthorized
from threadcrew.tasks import revocation
from threadcrew.tasks.commits import commit
from threadcrew.tasks.transaction import Transaction


def check(deployment: Deployment, key: str) -> None:
    deployment.refresh()  # a token that was replaced a moment ago would look revoked
    installation = deployment.store.installations.get(key)
    if installation is None or installation.ended_by:
        return None
    app = deployment.app(installation.app)
    if not (app and installation.belongs_to(app)):
        return _conclude(deployment, installation, "unlinked")
    if installation.needs_renewal(deployment.clock()):
        return _renew(deployment, app, installation) if _lease(deployment, installation) else None
    return _conclude(deployment, installation, _ask(deployment, installation))


def check_absent(deployment: Deployment, app: str, present: tuple[str, ...]) -> None:
    """Checks the installations that a platform's list lacks. The list may be partial, so it proves nothing."""
    for installation in deployment.store.installations.all():
        if installation.app == app and not installation.ended_by and installation.id not in present:
            check(deployment, installation.key)


class TokenFields(TypedDict):
    """The fields in which an installation holds its token."""

    sealed_credentials: str
    token_expires_at: float | None


def token_fields(deployment: Deployment, token: OAuthToken) -> TokenFields:
    encrypted = deployment.secret_store.encrypt(Credentials(token.token, refresh_token=token.refresh_token))
    return {"sealed_credentials": encrypted, "token_expires_at": token.lasts_s and deployment.clock() + token.lasts_s}


def _ask(deployment: Deployment, installation: Installation) -> Ending | None:
    try:
        return deployment.lookups(installation).ending(place_of(installation.moved_to or installation.id))
    except Exception as error:
        log.warning("installation not checked", installation=installation.key, error=type(error).__name__)
        return None


def _lease(deployment: Deployment, installation: Installation) -> bool:
    """Each renewal replaces the refresh token, so only the holder of a lease may make one."""

    def lease(transaction: Transaction, stored: Installation) -> bool:
        if is_free := stored.renewing_until <= transaction.now:
            leased = stored.replace(renewing_until=transaction.now + RENEWAL_TAKES_S)
            transaction.also(lambda batch: batch.put_installation(leased))
        return is_free

    return _if_unchanged(deployment, installation, lease)


def _renew(deployment: Deployment, app: App, installation: Installation) -> None:
    credentials = deployment.credentials(installation.app, installation)
    try:
        token = platforms.grants(installation.platform, app, credentials).renew()
    except Refused as refusal:
        log.error("token not renewed", installation=installation.key, reason=str(refusal))
        is_over = isinstance(refusal, Unauthorized) and deployment.clock() >= (installation.token_expires_at or 0)
        _conclude(deployment, installation, "revoked" if is_over else _ask(deployment, installation))
    except Exception as error:  # it is due again when the lease ends
        log.warning("token not renewed", installation=installation.key, reason=type(error).__name__)
    else:
        _conclude(deployment, installation, None, **token_fields(deployment, token))
        log.info("token renewed", installation=installation.key)


def _conclude(deployment: Deployment, installation: Installation, ending: Ending | None, **news: Any) -> None:
    def conclude(transaction: Transaction, stored: Installation) -> None:
        if ending and transaction.now >= stored.linked_at + SETTLES_IN_S:
            revocation.end(transaction, stored, ending)
        else:
            checked = stored.replace(checked_at=transaction.now, renewing_until=0, **news)
            transaction.also(lambda batch: batch.put_installation(checked))

    _if_unchanged(deployment, installation, conclude)


def _if_unchanged(
    deployment: Deployment, known: Installation, change: Callable[[Transaction, Installation], bool | None]
) -> bool:
    """Applies a change, unless the installation has meanwhile ended, moved, been relinked or got a new token."""

    def work(transaction: Transaction) -> bool | None:
        stored = transaction.store.installations.get(known.key)
        return change(transaction, stored) if stored and _revision(stored) == _revision(known) else None

    outcome, signals = commit(deployment, work)
    for signal in signals:
        if isinstance(signal, Evict):
            evict(deployment, signal.eviction)
    return bool(outcome)


def _revision(installation: Installation) -> tuple[object, ...]:
    return installation.linked_at, installation.moved_to, installation.ended_by, installation.sealed_credentials
