import re
from typing import Annotated, Self

from pydantic import AfterValidator, model_validator

from threadcrew.domain.people.person import GUEST, OUTSIDER
from threadcrew.domain.settings import App, Credentials
from threadcrew_infra.config.fields import Mistake, Secret, Url, check
from threadcrew_infra.config.platforms import Hidden, PlatformSection, derived_secret, roles

SlackId = Annotated[
    str,
    AfterValidator(str.upper),
    check(re.compile("[UW][A-Z0-9]+").fullmatch, "write the member id, such as U012AB3CD"),
]


class SlackApp(PlatformSection):
    api_url: Annotated[Url, AfterValidator(lambda url: url.rstrip("/") + "/")] = "https://slack.com/api/"
    """The address of the Web API. Change it only for a proxy or a fake."""
    signing_secret: Hidden = None
    """Verifies Slack's webhooks. Needed unless `app_token` is set."""
    bot_token: Hidden = None
    """The `xoxb-` token of one workspace, which it links. Needed unless `client_id` is set. With token rotation, leave
    it out and install every workspace by link, since only those tokens can be renewed."""
    app_token: Hidden = None
    """An `xapp-` token with `connections:write`. It turns on Socket Mode."""
    client_id: Secret | None = None
    """With `client_secret`, lets `threadcrew install slack` add workspaces by OAuth. Changing it unlinks every
    workspace that was installed by link."""
    client_secret: Hidden = None
    """The secret that belongs to `client_id`."""
    owners: tuple[SlackId, ...] = ()
    """The member ids of the [owners](access.md)."""
    allow: tuple[Annotated[str, roles(guests=GUEST, outsiders=OUTSIDER)], ...] = ()
    """Who may ask besides full members: `guests`, and `outsiders` from other organisations."""

    @property
    def credentials(self) -> Credentials:
        secret = self.signing_secret or derived_secret(self.app_token or "")
        return Credentials(self.bot_token or "", secret, self.api_url, self.app_token or "", self.client_secret or "")

    @property
    def app(self) -> App:
        return super().app.replace(id=self.client_id or "", dials_out=bool(self.app_token))

    @model_validator(mode="after")
    def _can_hear_and_answer(self) -> Self:
        if not (self.signing_secret or self.app_token):
            raise Mistake("this key is needed. Add it, or an app_token for Socket Mode", "signing_secret")
        if bool(self.client_id) != bool(self.client_secret):
            raise Mistake("give both client_id and client_secret, or neither", "client_secret")
        if not (self.bot_token or self.client_id):
            raise Mistake("this key is needed. Add it, or a client_id and a client_secret for OAuth", "bot_token")
        return self


class SlackSection(SlackApp):
    apps: dict[str, SlackApp] = {}
    """More Slack apps, each with secrets of its own. A name has up to 20 of `a-z`, `0-9`, `_` and `-`. Two apps share
    only the bots."""

    @property
    def further_apps(self) -> dict[str, SlackApp]:
        return self.apps

    @model_validator(mode="after")
    def _apps_are_apart(self) -> Self:
        earlier: list[SlackApp] = [self]
        for name, app in self.apps.items():
            if not re.fullmatch("[a-z0-9_-]{1,20}", name):
                raise Mistake("an app's name is one word of up to 20 letters a to z, digits, _ and -", "apps", name)
            for key in ("signing_secret", "app_token", "bot_token", "client_id"):
                if getattr(app, key) and any(getattr(app, key) == getattr(other, key) for other in earlier):
                    raise Mistake("another app has the same one. Give each its own", "apps", name, key)
            earlier.append(app)
        return self


SECTION = SlackSection
