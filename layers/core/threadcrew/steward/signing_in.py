"""The two ends of signing in with an OpenID Connect provider. A browser's attempt is sealed in its own cookie."""

import hmac
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from threadcrew.accounts import cookies, oidc, passes
from threadcrew.deployment import Deployment
from threadcrew.domain.accounts import account_of
from threadcrew.domain.web_settings import Oidc
from threadcrew.log import log

_ATTEMPT_LASTS_S = 600
_PASS_LASTS_S = 300

Event = Mapping[str, Any]


def _start(deployment: Deployment, configured: Oidc, _: Event) -> tuple[str, str]:
    attempt = oidc.Attempt.new(deployment.clock())
    sealed = deployment.vault.seal_text(msgspec.json.encode(attempt).decode(), "sign-in")
    return _client(deployment, configured).address_for(attempt), sealed


def _finish(deployment: Deployment, configured: Oidc, event: Event) -> tuple[str, str]:
    query, sealed = event.get("queryStringParameters") or {}, cookies.OIDC.read(deployment.settings.url, event)
    attempt = (
        msgspec.json.decode(deployment.vault.unseal_text(sealed, "sign-in"), type=oidc.Attempt) if sealed else None
    )
    if attempt is None or not hmac.compare_digest(query.get("state", "").encode(), attempt.state.encode()):
        raise oidc.Unusable("this browser has not begun this sign-in")
    if deployment.clock() > attempt.at + _ATTEMPT_LASTS_S:
        raise oidc.Unusable("the sign-in took too long")
    if query.get("error") == "access_denied":
        return _refusal(deployment, "denied")
    if not query.get("code"):
        raise oidc.Unusable("it has sent the browser back without a code")
    vouched = _client(deployment, configured).vouched_by(query["code"], attempt)
    person = deployment.store.person(vouched.identity)
    if person.removed or not configured.admits(vouched.address):
        log.info("not allowed", identity=vouched.identity, has_verified_address=bool(vouched.address))
        return _refusal(deployment, "not_allowed")
    account = account_of(person) or ""
    is_owner = not account and vouched.address in configured.owners
    about = {"account": account, "identity": vouched.identity, "name": vouched.name, "owner": is_owner}
    return passes.issue(deployment, _PASS_LASTS_S, "", **about).url, ""


ROUTES: dict[str, Callable[[Deployment, Oidc, Event], tuple[str, str]]] = {
    f"GET {oidc.START_PATH}": _start,
    f"GET {oidc.CALLBACK_PATH}": _finish,
}
"""Each gives the browser's next address, and what its cookie holds from then on."""


def respond(deployment: Deployment, event: Event) -> dict[str, Any]:
    try:
        if deployment.settings.web.oidc is None:
            deployment.refresh()  # another function may have heard of the provider first, and offered it
        if (configured := deployment.settings.web.oidc) is None:
            raise oidc.Unusable("no provider is configured")
        location, kept = ROUTES[event["routeKey"]](deployment, configured, event)
    except Exception as error:
        # A library's message may quote a token.
        log.warning("not signed in", reason=str(error) if isinstance(error, oidc.Unusable) else type(error).__name__)
        location, kept = _refusal(deployment, "failed")
    cookie = cookies.OIDC.setting(deployment.settings.url, kept, _ATTEMPT_LASTS_S if kept else 0)
    headers = {"location": location, "cache-control": "no-store", "referrer-policy": "no-referrer"}
    return {"statusCode": 302, "headers": headers, "cookies": [cookie], "body": ""}


def _client(deployment: Deployment, configured: Oidc) -> oidc.Client:
    credentials, back = deployment.vault.unseal(configured.sealed_credentials), deployment.settings.url
    provider = oidc.discover(credentials.api_url)
    return oidc.Client(provider, configured.client_id, credentials.client_secret, back + oidc.CALLBACK_PATH)


def _refusal(deployment: Deployment, reason: str) -> tuple[str, str]:
    return f"{deployment.settings.url}/#/refused/{reason}", ""
