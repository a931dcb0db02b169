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
    bot_token: Annotated[Secret, Field(exclude=True)]
    owners: tuple[DiscordId, ...] = ()
    guilds: tuple[DiscordId, ...] = ()
    allow: tuple[Annotated[str, roles(guests=GUEST)], ...] = ()

    @property
    def credentials(self) -> Credentials:
        return Credentials(self.bot_token, api_url=self.api_url)

    @property
    def app(self) -> App:
        return super().app.replace(installations=self.guilds, dials_out=True)


SECTION = DiscordSection
