import json
import secrets
import textwrap
import time
from collections.abc import Iterator

import httpx2
import yaml
from slack_sdk.signature import SignatureVerifier

from threadcrew.domain.record import Record
from threadcrew.domain.settings import App
from threadcrew.platforms.contract import Refused
from threadcrew.platforms.slack import api
from threadcrew.platforms.slack.grants import SlackGrants
from threadcrew_infra.addresses import is_local
from threadcrew_infra.findings import Finding, failed, ok, warning
from threadcrew_infra.platforms.contract import Setup
from threadcrew_infra.problem import Problem

_ROTATING = "xoxe."
_OPTIONAL_SCOPES = frozenset(("users:read.email", "reactions:read"))
"""Without these, bots only lack authors' addresses, and no emoji sets off a trigger."""


class _Opened(Record, frozen=True):
    url: str


class SlackSetup(Setup):
    name = "slack"
    credential_keys = {"token": "bot_token", "webhook_secret": "signing_secret"}
    secret_advice = "slack.signing_secret (it is not the Client Secret)"
    listens_with = "slack.app_token"

    @classmethod
    def manifest(cls, url: str) -> str:
        """Return the app's manifest as YAML. An empty `url` gives the one for Socket Mode."""
        manifest = yaml.safe_load(cls._text("app-manifest.yaml", url=url))
        if not url:
            settings = manifest["settings"]
            del settings["interactivity"]["request_url"], settings["event_subscriptions"]["request_url"]
            del manifest["features"]["slash_commands"][0]["url"], manifest["oauth_config"]["redirect_urls"]
            settings["socket_mode_enabled"] = True
        return yaml.safe_dump(manifest, sort_keys=False, width=120)

    @classmethod
    def scopes(cls) -> list[str]:
        return list(yaml.safe_load(cls.manifest(""))["oauth_config"]["scopes"]["bot"])

    @classmethod
    def guide(cls, **values: str) -> str:
        return super().guide(**values, manifest=textwrap.indent(cls.manifest(values["url"]), "    "))

    def identify(self) -> App:
        if not self.credentials.token:
            return self.app
        with self._explained():
            identity = api.call(self.credentials, "auth.test").json(api.Identity)
        return self.app.replace(user_id=identity.user_id, installations=(self.app.installation(identity.team_id),))

    def invitation(self, code: str, redirect_url: str) -> str:
        if not self.app.id:
            raise Problem(
                f"An install link needs {self.section}.client_id and client_secret, from the app's Basic Information. "
                "Add them to the configuration, and apply it."
            )
        link = SlackGrants(self.app, self.credentials).link(code, redirect_url, self.scopes())
        words = f"Open this to install the app. Its Redirect URLs have to include {redirect_url}.\n\n    {link}"
        if not redirect_url.startswith("https://"):
            words += (
                "\n\nSlack wants an https address there. Point a tunnel at the stack, and give its address as --url."
            )
        return words

    def prepare_to_listen(self) -> None:
        self.socket_url()

    def socket_url(self) -> str:
        """Return a Socket Mode URL, which is good for one connection."""
        with self._explained():
            try:
                opened = api.call(self.credentials.replace(token=self.credentials.app_token), "apps.connections.open")
            except Refused as refusal:
                raise Problem(
                    f"{self.section}.app_token: Slack refused it ({refusal}). "
                    "Give an app-level token (xapp-…) with connections:write, from the app's Basic Information."
                ) from None
            return opened.json(_Opened).url

    def attach(self, url: str, *, take_over: bool = False) -> str:
        before = f"under the app's Event Subscriptions, have {url}/slack/events verified if it is not."
        if self.app.dials_out:
            self.prepare_to_listen()
            before = "with Socket Mode on in the app, messages come only while `threadcrew up` or a listener runs."
        install = f"run `threadcrew install slack{f' --app {self.app.name}' if self.app.name else ''}`"
        then = "invite the bot to a channel and mention it" if self.credentials.token else install
        return f"{self.title}: {before} Then {then}."

    def examine(self, url: str | None, connect: str) -> Iterator[Finding]:
        if self.credentials.token:
            yield from self._token()
        if self.app.dials_out:
            self.prepare_to_listen()
            yield ok(f"{self.section} socket mode", "Slack accepts the app-level token")
        elif url:
            yield self._challenge(f"{url}/slack/events", connect)

    def _token(self) -> Iterator[Finding]:
        yield ok(f"{self.section} token", f"the bot {(app := self.identify()).user_id} in {app.installations[0]}")
        if self.credentials.token.startswith(_ROTATING):
            fix = "Give client_id and client_secret in place of bot_token, and use `threadcrew install slack`."
            yield warning(f"{self.section} rotation", "the bot_token lasts 12 hours, and nothing renews it", fix)
        with self._explained():
            granted = api.call(self.credentials, "auth.test").headers.get("x-oauth-scopes", "")
        if missing := sorted(set(self.scopes()) - set(granted.replace(",", " ").split())):
            fix = "Add them under the app's OAuth & Permissions, and reinstall the app to the workspace."
            finding = warning if _OPTIONAL_SCOPES.issuperset(missing) else failed
            yield finding(f"{self.section} scopes", f"the token lacks {', '.join(missing)}", fix)
        else:
            yield ok(f"{self.section} scopes", "the token has all of the manifest's")

    def _challenge(self, url: str, connect: str) -> Finding:
        """Send the URL a signed challenge, as Slack does. Slack does not say which URL the app has."""
        check = f"{self.section} webhook"
        challenge, now = secrets.token_hex(8), str(int(time.time()))
        body = json.dumps({"type": "url_verification", "challenge": challenge})
        signature = SignatureVerifier(self.credentials.webhook_secret).generate_signature(timestamp=now, body=body)
        headers = {"X-Slack-Request-Timestamp": now, "X-Slack-Signature": signature or ""}
        try:
            reply = httpx2.post(url, content=body, headers=headers, timeout=20, trust_env=not is_local(url))
        except httpx2.HTTPError as error:
            return failed(check, f"{url} does not answer ({type(error).__name__})", "Check the address.")
        if reply.text != challenge:
            fix = f"Check the address and this machine's clock, and run {connect}."
            return failed(check, f"{url} answers a signed event with status {reply.status_code}", fix)
        return ok(check, f"{url} accepts a signed event. Only Slack's own verification proves the secret")


SETUP = SlackSetup
