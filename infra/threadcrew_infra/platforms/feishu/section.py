from typing import Annotated

from pydantic import Field

from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms.feishu import TOKEN_PATH
from threadcrew_infra.config.fields import Secret, Url
from threadcrew_infra.config.platforms import PlatformSection


class FeishuSection(PlatformSection):
    api_url: Url = "https://open.feishu.cn"
    """The address of the Open API. For Lark, it is `https://open.larksuite.com`."""
    app_id: str
    """The custom app's id, which begins with `cli_`."""
    app_secret: Annotated[Secret, Field(exclude=True)]
    """The app's secret."""
    encrypt_key: Annotated[Secret, Field(exclude=True)]
    """The key with which Feishu encrypts and signs events."""
    verification_token: Annotated[Secret, Field(exclude=True)]
    """The token that each event carries."""
    owners: tuple[str, ...] = ()
    """The open ids of the [owners](access.md)."""

    @property
    def credentials(self) -> Credentials:
        return Credentials(
            client_id=self.app_id,
            client_secret=self.app_secret,
            token_url=self.api_url.rstrip("/") + TOKEN_PATH,
            api_url=self.api_url,
            encryption_key=self.encrypt_key,
            webhook_secret=self.verification_token,
        )

    @property
    def app(self) -> App:
        return super().app.replace(id=self.app_id)


SECTION = FeishuSection
