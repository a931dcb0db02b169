"""Routes the installation worker's calls: signals, and browsers on their way to or from a provider."""

from typing import Any

import msgspec

from threadcrew.app.installation_worker import checks, evictions, oauth_install, oidc_sign_in
from threadcrew.delivery.phrasebook import say_plainly
from threadcrew.deployment import Deployment
from threadcrew.domain.task.effects import Check, CheckAbsent, Evict, ForInstallationWorker
from threadcrew.log import log
from threadcrew.platforms import PLATFORMS

_PLATFORM_BY_ROUTE = {f"GET {platform.oauth_path}": name for name, platform in PLATFORMS.items()}
_HEADERS = {
    "content-type": "text/plain; charset=utf-8",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


def handle(deployment: Deployment, event: dict[str, Any]) -> dict[str, Any] | None:
    log.info("installation worker called", call=event.get("routeKey") or event["type"])
    if event.get("routeKey") in oidc_sign_in.ROUTES:
        return oidc_sign_in.respond(deployment, event)
    if "routeKey" in event:
        query = event.get("queryStringParameters") or {}
        status, words = oauth_install.complete(deployment, _PLATFORM_BY_ROUTE[event["routeKey"]], query)
        return {"statusCode": status, "headers": _HEADERS, "body": say_plainly(words, deployment.settings.language)}
    match msgspec.convert(event, ForInstallationWorker):
        case Check(installation):
            checks.check(deployment, installation)
        case CheckAbsent(app, present):
            checks.check_absent(deployment, app, present)
        case Evict(eviction):
            evictions.evict(deployment, eviction)
    return None
