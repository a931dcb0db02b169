import re
import time
from collections.abc import Iterator
from contextlib import suppress

import httpx2

from threadcrew.domain.settings import App
from threadcrew.platforms.contract import Refused, Unauthorized
from threadcrew.platforms.http import Declined
from threadcrew.platforms.teams import MANIFEST
from threadcrew.platforms.teams.api import Api
from threadcrew_infra.addresses import is_local
from threadcrew_infra.findings import Finding, failed, ok, warning
from threadcrew_infra.platforms.contract import Package, Setup
from threadcrew_infra.platforms.teams.package import zipped

(_PATH,) = MANIFEST.webhooks
_PACKAGE = "threadcrew-teams.zip"
_NO_CONVERSATION = "19:00000000000000000000000000000000@thread.v2"
_CAUSES = {
    "7000215": "client_secret: Entra does not know it ({}). Give the Value of one of this app's client secrets.",
    "7000222": "client_secret: it has expired ({}). Make another under the app's Certificates & secrets.",
    "700016": "app_id: the tenant has no such app ({}). Check app_id and tenant_id in the bot's Configuration.",
    "90002": "tenant_id: Entra has no such tenant ({}). Give the App Tenant ID from the bot's Configuration.",
    "7000229": "app_id: the app has no service principal ({}). Create one from the app registration's Overview.",
    "7000112": "app_id: the app is disabled ({}). Have an admin enable it under Entra's Enterprise applications.",
    "53003": "app_id: a Conditional Access policy blocks the app ({}). Have an admin exempt it.",
}
"""The key, the cause and the remedy for each of Entra's error codes."""
_OTHER_CAUSE = "client_secret: Entra refused it ({}). Check app_id, tenant_id and client_secret."


class TeamsSetup(Setup):
    name = "teams"
    identified = ("user_id",)
    reach_advice = "They have to install the app for themselves, and write to it once."
    credential_keys = {"client_id": "app_id", "token_url": "tenant_id"}
    secret_advice = "that teams.app_id is the id of the Azure Bot that has this stack's address"

    @classmethod
    def guide(cls, **values: str) -> str:
        tunnel = f"https://TUNNEL{_PATH}\n   Teams needs a public address: give this command your tunnel's as --url."
        return super().guide(**values, endpoint=values["url"] + _PATH if values["url"] else tunnel)

    def identify(self) -> App:
        with self._explained():
            Api(self.credentials).authorized(self.credentials.api_url, lambda *_: None)  # only fetches a token
        return self.app.replace(user_id=f"28:{self.app.id}")

    def package(self, url: str) -> Package:
        return Package(_PACKAGE, zipped(self.app, url, time.time()))

    def attach(self, url: str, *, take_over: bool = False) -> str:
        return (
            f"Microsoft Teams: the Azure Bot's messaging endpoint has to be {url}{_PATH}.\n"
            f"  1. In Teams, under Apps and Manage your apps, upload {_PACKAGE}, which `connect teams` writes.\n"
            "     If Teams offers no upload, an admin can do it in the Teams admin center, under Manage apps.\n"
            "  2. Write to the app, or add it to a team or chat and mention it."
        )

    def examine(self, url: str | None, connect: str) -> Iterator[Finding]:
        yield ok("teams token", f"Entra gives a token for the app {self.identify().id}")
        yield self._registration()
        yield _endpoint(url, connect)
        if not self.app.owners:
            fix = "Entra shows each user's object id. For a request's author, so does `threadcrew tasks show`."
            yield warning("teams owners", "no owner is set, so nobody can stop another's task", fix)

    def _registration(self) -> Finding:
        """Asks about a chat that does not exist. Any refusal but a 401 shows that the token was accepted."""
        with self._explained(), suppress(Declined):
            try:
                Api(self.credentials).call("GET", "", "conversations", _NO_CONVERSATION, "pagedmembers")
            except Unauthorized as refusal:
                fix = "Check that a Single Tenant Azure Bot has this app_id, and Microsoft Teams among its Channels."
                return warning("teams bot", str(refusal), fix)
        return ok("teams bot", "the Bot Connector accepts the token")

    def _refusal(self, refusal: Refused) -> str:
        code = re.search(r"AADSTS(\d+)", str(refusal))
        return "teams." + (_CAUSES.get(code[1], _OTHER_CAUSE).format(code[0]) if code else _OTHER_CAUSE.format(refusal))


def _endpoint(url: str | None, connect: str) -> Finding:
    """Only Microsoft can sign an activity, so this asks for the stack's health instead."""
    check = "teams endpoint"
    if not url:
        fix = f"Keep a tunnel running, and give its address to {connect} as --url to check it."
        return warning(check, "the stack knows of no public address, and Teams needs one", fix)
    try:
        httpx2.get(f"{url}/health", timeout=20, trust_env=not is_local(url)).raise_for_status()
    except httpx2.HTTPError as error:
        fix = "Check the address, and that a tunnel lets anonymous requests through."
        return failed(check, f"{url} does not answer as a stack ({type(error).__name__})", fix)
    if not url.startswith("https://"):
        return warning(check, f"{url} is not an https address", f"Give {connect} a tunnel's address as --url.")
    return ok(check, f"{url} answers. Only a message proves that the Azure Bot has {url}{_PATH}")


SETUP = TeamsSetup
