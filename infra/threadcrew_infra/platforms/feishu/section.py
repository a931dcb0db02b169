from typing import Annotated

from pydantic import Field

from threadcrew.domain.settings import App, Credentials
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
        return Credentials(self.app_secret, self.encrypt_key, self.api_url, self.verification_token)

    @property
    def app(self) -> App:
        return super().app.replace(id=self.app_id)


SECTION = FeishuSection
