import re
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from threadcrew.domain.people.person import ANONYMOUS, GUEST, OUTSIDER
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms.teams import GUID, HOSTS, MANIFEST
from threadcrew_infra.config.fields import Mistake, Secret, Url, check, matching
from threadcrew_infra.config.platforms import PlatformSection, roles

_EXAMPLE = MANIFEST.example_person_id
_OTHER_CLOUDS = (".microsoft.us", ".azure.us", ".azure.cn")

Guid = Annotated[str, AfterValidator(str.lower), matching(GUID, f"write the id as Entra shows it, such as {_EXAMPLE}")]
SecretValue = Annotated[
    Secret, check(lambda text: not re.fullmatch(GUID, text.lower()), "this is the secret's ID. Give its Value")
]


class TeamsSection(PlatformSection):
    api_url: Url = "https://smba.trafficmanager.net/teams"
    """The address of the Bot Connector. For GCC, it is `https://smba.infra.gcc.teams.microsoft.com/teams`. GCC High,
    DoD and China are not supported. Any other address also stands in for Microsoft's sign-in, as a proxy does."""
    app_id: Guid
    """The application (client) id of the bot's app registration."""
    tenant_id: Guid
    """The id of the tenant in which the app is registered. It is linked from the start."""
    client_secret: Annotated[SecretValue, Field(exclude=True)]
    """The value of a client secret of the app registration."""
    app_name: Annotated[str, Field(min_length=1, max_length=30)] = "Threadcrew"
    """The name by which people find and mention the app. It goes into the app's package."""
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
        return super().app.replace(id=self.app_id, username=self.app_name, installations=(self.tenant_id,))

    @model_validator(mode="after")
    def _is_reachable(self) -> Self:
        if self.app_id == self.tenant_id:
            raise Mistake("this is the same as app_id. Give the Directory (tenant) ID", "tenant_id")
        if (urlsplit(self.api_url).hostname or "").endswith(_OTHER_CLOUDS):
            raise Mistake("GCC High, DoD and China have their own sign-in, and are not supported", "api_url")
        return self

    def _origin(self, microsofts: str) -> str:
        """An `api_url` that is not Microsoft's also stands in for the hosts that give tokens and keys."""
        configured = urlsplit(self.api_url)
        return microsofts if configured.hostname in HOSTS else f"{configured.scheme}://{configured.netloc}"


SECTION = TeamsSection
