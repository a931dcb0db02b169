import json
import secrets
import textwrap
from collections.abc import Iterator
from typing import TypeVar

import httpx2

from threadcrew.domain.record import Record
from threadcrew.domain.settings import App
from threadcrew.platforms import http
from threadcrew.platforms.contract import Refused
from threadcrew.platforms.feishu import MANIFEST, encryption
from threadcrew.platforms.feishu.api import Api
from threadcrew_infra.addresses import is_local
from threadcrew_infra.findings import Finding, failed, ok, warning
from threadcrew_infra.platforms.contract import Outage, Setup
from threadcrew_infra.platforms.feishu import permissions
from threadcrew_infra.problem import Problem

(PATH,) = MANIFEST.webhooks

T = TypeVar("T")

_NO_BOT, _NO_SCOPE = 11205, 99991672
_BUSY = (1, 1000040343)
_ENABLED, _GRANTED = 2, 1
_PUBLISH = "publish a version, and have an admin approve it"
_IMPORT = f"Add the missing scopes under the app's Permissions & Scopes, {_PUBLISH}."
_WEBHOOK_EXPORTS = """\
    export FEISHU_ENCRYPT_KEY=…    # make one under "Events & Callbacks" (事件与回调), "Encryption Strategy" (加密策略)
    export FEISHU_VERIFICATION_TOKEN=…    # from the same page
"""
_WEBHOOK_KEYS = """\
      encrypt_key: ${FEISHU_ENCRYPT_KEY}
      verification_token: ${FEISHU_VERIFICATION_TOKEN}
"""


class _Bot(Record, frozen=True):
    open_id: str
    app_name: str = ""
    activate_status: int = _ENABLED


class _Tenant(Record, frozen=True):
    tenant_key: str


class _Scope(Record, frozen=True):
    scope_name: str
    grant_status: int


class _Application(Record, frozen=True):
    creator_id: str = ""
    online_version_id: str = ""


class _Subscribed(Record, frozen=True):
    event_type: str


class _Version(Record, frozen=True):
    event_infos: list[_Subscribed] | None = None


class ClientConfig(Record, frozen=True, rename="pascal"):
    ping_interval: float = 120


class Endpoint(Record, frozen=True, rename={"url": "URL", "config": "ClientConfig"}):
    url: str
    config: ClientConfig | None = None


class FeishuSetup(Setup):
    name = "feishu"
    identified = ("user_id", "username", "installations")
    reach_advice = "The app's availability has to include them."
    credential_keys = {
        "client_id": "app_id",
        "client_secret": "app_secret",
        "encryption_key": "encrypt_key",
        "webhook_secret": "verification_token",
    }
    secret_advice = "feishu.encrypt_key and verification_token (the app must have an Encrypt Key)"
    listens_with = "feishu.long_connection"

    @classmethod
    def guide(cls, **values: str) -> str:
        """An empty `url` gives the steps for the long connection."""
        exports, keys = (_WEBHOOK_EXPORTS, _WEBHOOK_KEYS) if values["url"] else ("", "      long_connection: true\n")
        scopes = textwrap.fill(permissions.for_import(), 116, initial_indent="    ", subsequent_indent="    ")
        return super().guide(**values, scopes=scopes, exports=exports, keys=keys)

    def identify(self) -> App:
        bot, tenant = self._bot(), self._read("tenant/v2/tenant/query", "tenant", _Tenant)
        return self.app.replace(user_id=bot.open_id, username=bot.app_name, installations=(tenant.tenant_key,))

    def prepare_to_listen(self) -> None:
        self.endpoint()

    def endpoint(self) -> Endpoint:
        """Return where to open one long connection."""
        asking = {"AppID": self.credentials.client_id, "AppSecret": self.credentials.client_secret}
        with self._explained():
            response = http.request("POST", f"{self.credentials.api_url}/callback/ws/endpoint", json=asking)
            if not (code := response.field("code", int)):
                return response.field("data", Endpoint)
        if code in _BUSY:
            raise Outage("Feishu is too busy to open a long connection. Try again in a minute.")
        raise Problem(
            f"feishu.long_connection: Feishu refused it (code {code}). "
            "Check app_id and app_secret, and that this is a custom app with fewer than 50 connections."
        )

    def attach(self, url: str, *, take_over: bool = False) -> str:
        mode = f"send them to {url}{PATH}"
        if self.app.dials_out:
            mode = "receive them through a persistent connection (长连接), while `threadcrew up` or a listener runs"
        return (
            "Feishu: if you have not yet done so, open the app's Events & Callbacks (事件与回调).\n"
            f"  1. For both events and callbacks, choose to {mode}.\n"
            f"  2. Add the events {', '.join(permissions.EVENTS[:3])},\n     {', '.join(permissions.EVENTS[3:])}.\n"
            f"  3. Add the callback {permissions.CALLBACK}.\n"
            "  4. Publish another version. Then write to the bot, or add it to a group and mention it."
        )

    def examine(self, url: str | None, connect: str) -> Iterator[Finding]:
        if (bot := self._bot()).activate_status == _ENABLED:
            yield ok("feishu token", f"the bot {bot.app_name} ({bot.open_id})")
        else:
            fix = f"Enable it in the admin console, or {_PUBLISH}."
            yield failed("feishu token", f"the app is not enabled (status {bot.activate_status})", fix)
        scopes = self._read("application/v6/scopes", "scopes", list[_Scope])
        granted = {each.scope_name for each in scopes if each.grant_status == _GRANTED}
        yield from _scopes(granted)
        if self.app.dials_out:
            self.prepare_to_listen()
            yield ok("feishu long connection", "Feishu accepts a long connection")
        elif url:
            yield self._challenge(url + PATH, connect)
        application = _Application()
        if permissions.READS_ITSELF in granted:
            application = self._read("application/v6/applications/me", "app", _Application, lang="en_us")
            yield self._events(application, connect)
        yield self._owners(application.creator_id)

    def _events(self, application: _Application, connect: str) -> Finding:
        """Warn of missing events. Feishu takes no subscription before the stack has the app's secrets."""
        subscribed = set()
        if application.online_version_id:
            path = f"application/v6/applications/me/app_versions/{application.online_version_id}"
            version = self._read(path, "app_version", _Version, lang="en_us")
            subscribed = {each.event_type for each in version.event_infos or ()}
        if missing := [each for each in permissions.EVENTS if each not in subscribed]:
            fix = f"Subscribe as {connect} describes, and publish a version."
            return warning("feishu events", f"the published version lacks {', '.join(missing)}", fix)
        return ok("feishu events", f"the published version has every event. Only a press proves {permissions.CALLBACK}")

    def _owners(self, creator: str) -> Finding:
        whose = f"The app's creator is {creator}. " if creator else ""
        fix = f"{whose}For a request's author, `threadcrew tasks show` gives the open id."
        if not self.app.owners:
            return warning("feishu owners", "no owner is set, so nobody can stop another's task", fix)
        if unknown := [each for each in self.app.owners if not self._knows(each)]:
            detail = f"{', '.join(unknown)} is an id of another app, or outside this app's range of contacts"
            return warning("feishu owners", detail, fix)
        return ok("feishu owners", "the app knows each owner")

    def _knows(self, person: str) -> bool:
        with self._explained():
            try:
                Api(self.credentials).call("GET", f"contact/v3/users/{person}")
            except http.Declined:
                return False
        return True

    def _challenge(self, url: str, connect: str) -> Finding:
        """Send the URL an encrypted challenge, as Feishu does."""
        check, word = "feishu webhook", secrets.token_hex(8)
        challenge = {"type": "url_verification", "token": self.credentials.webhook_secret, "challenge": word}
        body = encryption.encrypt(self.credentials.encryption_key, json.dumps(challenge).encode())
        try:
            reply = httpx2.post(url, content=body, timeout=20, trust_env=not is_local(url))
        except httpx2.HTTPError as error:
            return failed(check, f"{url} does not answer ({type(error).__name__})", "Check the address.")
        if word not in reply.text:
            fix = f"Check the address, and run {connect}."
            return failed(check, f"{url} answers a challenge with status {reply.status_code}", fix)
        return ok(check, f"{url} answers a challenge. Only Feishu's own verification proves the keys")

    def _bot(self) -> _Bot:
        with self._explained():
            return Api(self.credentials).call("GET", "bot/v3/info").field("bot", _Bot)

    def _read(self, path: str, field: str, shape: type[T], **query: str) -> T:
        """Read one field of a response's `data`."""
        with self._explained():
            data = Api(self.credentials).call("GET", path, query=query).field("data", dict[str, object])
            return http.decoded(json.dumps(data.get(field)), shape)

    def _refusal(self, refusal: Refused) -> str:
        if not isinstance(refusal, http.Declined):
            return (
                f"feishu.app_secret: Feishu refused the app ({refusal}). Check app_id and app_secret, that the app is "
                "enabled for this machine's address, and for Lark that api_url is https://open.larksuite.com."
            )
        if refusal.code == _NO_BOT:
            return f"feishu: the app has no bot. Add one under its Add Features, {_PUBLISH}."
        if refusal.code == _NO_SCOPE:
            return f"feishu: the app lacks scopes. Import {permissions.for_import()} as its permissions, {_PUBLISH}."
        return f"feishu: Feishu refused a call (code {refusal.code}). Check that the app has a published version."


def _scopes(granted: set[str]) -> Iterator[Finding]:
    check = "feishu scopes"
    if needed := [each for each in permissions.NEEDED_SCOPES if each not in granted]:
        yield failed(check, f"the app lacks {', '.join(needed)}", _IMPORT)
    if optional := [f"{each}, so {loss}" for each, loss in permissions.OPTIONAL_SCOPES.items() if each not in granted]:
        yield warning(check, f"the app lacks {'; '.join(optional)}", _IMPORT)
    if not (needed or optional):
        yield ok(check, "the app has all that it needs")


SETUP = FeishuSetup
