import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from threadcrew.domain.people.person import ANONYMOUS, GUEST, OUTSIDER
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms.teams import GUID, HOSTS
from threadcrew_infra.config.fields import Secret, Url, check
from threadcrew_infra.config.platforms import PlatformSection, roles

Guid = Annotated[str, AfterValidator(str.lower), check(re.compile(GUID).fullmatch, "write the id as Entra shows it")]


class TeamsSection(PlatformSection):
    api_url: Url = "https://smba.trafficmanager.net/teams"
    """The address of the Bot Connector. Change it only for GCC, or for a proxy or fake of Microsoft's hosts."""
    app_id: Guid
    """The application (client) id of the bot's app registration."""
    tenant_id: Guid
    """The id of the tenant in which the app is registered. It is linked from the start."""
    client_secret: Annotated[Secret, Field(exclude=True)]
    """The value of a client secret of the app registration."""
    owners: tuple[Guid, ...] = ()
    """The object ids in Entra of the [owners](access.md)."""
    allow: tuple[Annotated[str, roles(guests=GUEST, outsiders=OUTSIDER, anonymous=ANONYMOUS)], ...] = ()
    """Who may ask besides members: `guests`, `outsiders` of other tenants, and `anonymous` people in meetings."""

    @property
    def credentials(self) -> Credentials:
        return Credentials(
            api_url=self.api_url,
            client_id=self.app_id,
            client_secret=self.client_secret,
            token_url=f"{self._origin('https://login.microsoftonline.com')}/{self.tenant_id}/oauth2/v2.0/token",
            keys_url=f"{self._origin('https://login.botframework.com')}/v1/.well-known/keys",
        )

    @property
    def app(self) -> App:
        return super().app.replace(id=self.app_id, installations=(self.tenant_id,))

    def _origin(self, microsofts: str) -> str:
        """An `api_url` that is not Microsoft's also stands in for the hosts that give tokens and keys."""
        configured = urlsplit(self.api_url)
        return microsofts if configured.hostname in HOSTS else f"{configured.scheme}://{configured.netloc}"


SECTION = TeamsSection
