"""Lists and unlinks installations: the workspaces, servers and chats that are or were linked."""

from typing import Literal

from threadcrew.console.pagination import Page, page
from threadcrew.deployment import Deployment
from threadcrew.domain.denials import Denial
from threadcrew.domain.messages.message import Address
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.people.installations import Installation
from threadcrew.platforms import PLATFORMS
from threadcrew.tasks import revocation
from threadcrew.tasks.commits import commit_and_send
from threadcrew.tasks.transaction import Transaction

InstallationState = Literal["configured", "invited", "left", "revoked", "unlinked"]


def listed(deployment: Deployment, cursor: str | None, limit: int) -> Page[Installation]:
    installations = deployment.store.installations.all
    return page([lambda until: ((each.linked_at, each) for each in installations(until))], cursor, limit)


def live(deployment: Deployment, key: str) -> Installation:
    """Returns the linked installation with this key, which may be the web chat's, or raises `Denial`."""
    platform, _, id_ = key.partition(":")
    found = deployment.installation(Address(platform, id_, "")) if platform in PLATFORMS else None
    if found is None or not found.is_live(deployment.app(found.app)):
        raise _not_linked(key)
    return found


def state_of(deployment: Deployment, installation: Installation) -> InstallationState:
    app = deployment.app(installation.app)
    if app is None or not installation.is_live(app):
        return installation.ended_by or "unlinked"
    return "configured" if installation.id in app.installations else "invited"


def owners(deployment: Deployment, installation: Installation) -> list[str]:
    app = deployment.app(installation.app)
    return list(dict.fromkeys(installation.owners + (app.owners if app else ())))


def unlink(deployment: Deployment, by: Account, key: str) -> None:
    def work(transaction: Transaction) -> None:
        known = transaction.store.installations.get(key)
        app = transaction.app(known.app) if known else None
        if known is None or not (known.is_live(app) or known.invited_to):  # a revoked one could still come back
            raise _not_linked(key)
        if app and known.id in app.installations:
            raise Denial("conflict", "configured", f"The configuration links {key}.")
        revocation.end(transaction, known, "unlinked", by.id)

    deployment.refresh()  # the configuration may have dropped it a moment ago
    commit_and_send(deployment, work)


def _not_linked(key: str) -> Denial:
    return Denial("missing", "not_linked", f"{key} is not linked.")
