"""Completes an OAuth install: spends the state, exchanges the code, and encrypts the token."""

from collections.abc import Mapping

from threadcrew import platforms
from threadcrew.app.installation_worker.checks import token_fields
from threadcrew.deployment import Deployment
from threadcrew.domain.messages.message import Address, Author, platform_of
from threadcrew.domain.messages.posts import Notice
from threadcrew.domain.people.codes import Code, digest
from threadcrew.domain.people.person import MEMBER
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.task.effects import Elsewhere
from threadcrew.log import log
from threadcrew.platforms.contract import OAuthToken, Refused
from threadcrew.tasks.commands import links
from threadcrew.tasks.commits import commit, commit_and_send
from threadcrew.tasks.transaction import Transaction


def complete(deployment: Deployment, platform: str, query: Mapping[str, str]) -> tuple[int, Phrase]:
    """Returns the status and the words for the browser."""
    if not query.get("code"):
        return 400, phrase("install.cancelled")
    deployment.refresh()
    state = commit(deployment, lambda transaction: _spend(transaction, platform, query.get("state", "")))[0]
    app = state and deployment.app(state.app)
    if not (state and app):
        return 400, phrase("install.bad_link")
    try:
        client = platforms.grants(platform, app, deployment.credentials(state.app))
        token = client.exchange(query["code"], state.redirect_url)
    except Exception as error:
        detail = str(error) if isinstance(error, Refused) else type(error).__name__
        log.warning("not installed", platform=platform, reason=detail)
        return 502, phrase("install.failed", detail=detail)
    commit_and_send(deployment, lambda transaction: _install(deployment, transaction, platform, token))
    return 200, phrase("install.done", name=token.name)


def _spend(transaction: Transaction, platform: str, state: str) -> Code | None:
    code = transaction.store.people.code(digest(state), transaction.now)
    if code is None or platform_of(code.app) != platform:
        return None
    transaction.also(lambda batch: batch.spend_code(code))
    return code


def _install(deployment: Deployment, transaction: Transaction, platform: str, token: OAuthToken) -> None:
    installer = Author(token.installer, token.installer, owner=True, roles=(MEMBER,))
    details = token_fields(deployment, token)
    welcome = Notice(links.accept(transaction, platform, token.installation, installer, name=token.name, **details))
    transaction.send(Elsewhere(Address(platform, token.installation, token.installer), welcome))
