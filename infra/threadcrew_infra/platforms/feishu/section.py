from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from threadcrew.domain.people.person import OUTSIDER
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms.feishu import MANIFEST, TOKEN_PATH
from threadcrew_infra.config.fields import Mistake, Secret, Url, matching
from threadcrew_infra.config.platforms import Hidden, PlatformSection, derived_secret, roles

Origin = Annotated[Url, AfterValidator(lambda url: url.rstrip("/").removesuffix("/open-apis"))]
AppId = Annotated[str, matching("cli_[0-9a-z]{1,60}", "write the App ID, which begins with cli_")]
OpenId = Annotated[
    str, matching(MANIFEST.person_ids, "write the open id, which begins with ou_, as `threadcrew tasks show` does")
]


class FeishuSection(PlatformSection):
    api_url: Origin = "https://open.feishu.cn"
    """The address of the Open API. For Lark, it is `https://open.larksuite.com`."""
    app_id: AppId
    """The custom app's App ID."""
    app_secret: Annotated[Secret, Field(exclude=True)]
    """The app's App Secret."""
    long_connection: bool = False
    """Whether the listener fetches events, which needs no public address."""
    encrypt_key: Hidden = None
    """The key with which Feishu encrypts and signs webhooks. Needed unless `long_connection` is set."""
    verification_token: Hidden = None
    """The token that each webhook carries. Needed unless `long_connection` is set."""
    owners: tuple[OpenId, ...] = ()
    """The open ids of the [owners](access.md). A person has another open id in each app."""
    allow: tuple[Annotated[str, roles(outsiders=OUTSIDER)], ...] = ()
    """Who may ask besides members: `outsiders` from other companies."""

    @property
    def credentials(self) -> Credentials:
        return Credentials(
            client_id=self.app_id,
            client_secret=self.app_secret,
            token_url=self.api_url + TOKEN_PATH,
            api_url=self.api_url,
            encryption_key=self.encrypt_key or derived_secret(f"key {self.app_secret}"),
            webhook_secret=self.verification_token or derived_secret(f"token {self.app_secret}"),
        )

    @property
    def app(self) -> App:
        return super().app.replace(id=self.app_id, dials_out=self.long_connection)

    @model_validator(mode="after")
    def _can_hear(self) -> Self:
        for key in ("encrypt_key", "verification_token"):
            if not (getattr(self, key) or self.long_connection):
                raise Mistake(
                    "this key is needed. Add it from the app's Encryption Strategy, or set long_connection: true", key
                )
        return self


SECTION = FeishuSection
