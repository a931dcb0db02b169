import re
from typing import Annotated

from pydantic import AfterValidator, Field

from threadcrew.domain.people.person import GUEST
from threadcrew.domain.settings import App, Credentials
from threadcrew_infra.config.fields import Secret, Url, check
from threadcrew_infra.config.platforms import PlatformSection, roles

DiscordId = Annotated[
    str, check(re.compile("[1-9][0-9]*").fullmatch, "write the numeric id, which Developer Mode shows")
]


class DiscordSection(PlatformSection):
    api_url: Annotated[Url, AfterValidator(lambda url: url.rstrip("/"))] = "https://discord.com/api/v10"
    """The address of the HTTP API. Change it only for a proxy or a fake."""
    bot_token: Annotated[Secret, Field(exclude=True)]
    """The token from the application's Bot page."""
    owners: tuple[DiscordId, ...] = ()
    """The user ids of the [owners](access.md)."""
    guilds: tuple[DiscordId, ...] = ()
    """The ids of servers that are linked without `/link`."""
    allow: tuple[Annotated[str, roles(guests=GUEST)], ...] = ()
    """Who may ask besides members: `guests`, who came by a guest invite."""

    @property
    def credentials(self) -> Credentials:
        return Credentials(self.bot_token, api_url=self.api_url)

    @property
    def app(self) -> App:
        return super().app.replace(installations=self.guilds, dials_out=True)


SECTION = DiscordSection
