"""Starts and finishes an OpenID Connect sign-in. A browser's attempt is kept in an encrypted cookie."""

import hmac
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import msgspec

from threadcrew.accounts import cookies, oidc, origin_checks, verification
from threadcrew.deployment import Deployment
from threadcrew.domain.people.accounts import account_of
from threadcrew.domain.people.person import Verification
from threadcrew.domain.webchat.web_settings import Oidc
from threadcrew.log import log
from threadcrew.tasks.commands.logins import add_pass
from threadcrew.tasks.commits import commit
from threadcrew.tasks.transaction import Transaction

_ATTEMPT_LASTS_S = 600
_PASS_LASTS_S = 300

Event = Mapping[str, Any]


def _start(deployment: Deployment, configured: Oidc, _: Event, *, offline: bool = True) -> tuple[str, str]:
    attempt = oidc.Attempt.new(deployment.clock(), offline=offline)
    encrypted = deployment.secret_store.encrypt_text(msgspec.json.encode(attempt).decode(), "sign-in")
    return _client(deployment, configured).address_for(attempt), encrypted


def _finish(deployment: Deployment, configured: Oidc, event: Event) -> tuple[str, str]:
    query, encrypted = event.get("queryStringParameters") or {}, cookies.OIDC.read(deployment.settings.url, event)
    decrypted = deployment.secret_store.decrypt_text(encrypted, "sign-in") if encrypted else None
    attempt = None if decrypted is None else msgspec.json.decode(decrypted, type=oidc.Attempt)
    if attempt is None or not hmac.compare_digest(query.get("state", "").encode(), attempt.state.encode()):
        raise oidc.Unusable("this browser has not begun this sign-in")
    if deployment.clock() > attempt.at + _ATTEMPT_LASTS_S:
        raise oidc.Unusable("the sign-in took too long")
    if query.get("error") == "access_denied":
        return _refusal(deployment, "denied")
    if query.get("error") == "invalid_scope" and attempt.offline:  # it does not allow our client refresh tokens
        return _start(deployment, configured, event, offline=False)
    if not query.get("code"):
        raise oidc.Unusable("it has sent the browser back without a code")
    client = _client(deployment, configured)
    tokens = client.exchange(query["code"], attempt)
    vouched = client.vouched_by(tokens, attempt.nonce)
    verified = origin_checks.from_provider(deployment, client.provider.issuer.rstrip("/"), vouched, tokens)
    if link := commit(deployment, partial(_admit, configured, vouched, verified))[0]:
        return link, ""
    log.info("not allowed", identity=vouched.identity, has_verified_address=bool(vouched.address))
    verification.verify(deployment, vouched.identity)  # ends the sign-ins and tokens that they have
    return _refusal(deployment, "not_allowed")


def _admit(configured: Oidc, vouched: oidc.Vouched, verified: Verification, transaction: Transaction) -> str | None:
    """Stores what the provider has said. Returns their link if they may sign in."""
    person, is_admitted = transaction.store.people.get(vouched.identity), configured.admits(verified.matches)
    account = account_of(person) or ""
    if person.removed or not (is_admitted or account):
        return None
    transaction.also(lambda batch: batch.put_person(person.replace(verification=verified)))
    if not is_admitted:
        return None
    is_owner = not account and configured.names_owner(verified.matches)
    identity, name = vouched.identity, vouched.name
    return add_pass(transaction, _PASS_LASTS_S, account=account, identity=identity, name=name, owner=is_owner).url


ROUTES: dict[str, Callable[[Deployment, Oidc, Event], tuple[str, str]]] = {
    f"GET {oidc.START_PATH}": _start,
    f"GET {oidc.CALLBACK_PATH}": _finish,
}
"""Each handler returns the browser's next address, and its cookie's new value."""


def respond(deployment: Deployment, event: Event) -> dict[str, Any]:
    try:
        if deployment.settings.web.oidc is None:
            deployment.refresh()  # another function may have heard of the provider first, and offered it
        if (configured := deployment.settings.web.oidc) is None:
            raise oidc.Unusable("no provider is configured")
        location, kept = ROUTES[event["routeKey"]](deployment, configured, event)
    except Exception as error:
        log.warning("not signed in", reason=oidc.reason_for(error))
        location, kept = _refusal(deployment, "failed")
    cookie = cookies.OIDC.setting(deployment.settings.url, kept, _ATTEMPT_LASTS_S if kept else 0)
    headers = {"location": location, "cache-control": "no-store", "referrer-policy": "no-referrer"}
    return {"statusCode": 302, "headers": headers, "cookies": [cookie], "body": ""}


def _client(deployment: Deployment, configured: Oidc) -> oidc.Client:
    credentials = deployment.secret_store.decrypt(configured.sealed_credentials)
    return oidc.Client.of(configured.client_id, credentials, deployment.settings.url)


def _refusal(deployment: Deployment, reason: str) -> tuple[str, str]:
    return f"{deployment.settings.url}/#/refused/{reason}", ""
