import re
from typing import Annotated, Self

from pydantic import Field, model_validator

from threadcrew.domain.people.person import ANONYMOUS
from threadcrew.domain.settings import App, Credentials
from threadcrew_infra.config.fields import Mistake, Secret, Url, check
from threadcrew_infra.config.platforms import PlatformSection, derived_secret, roles

TelegramId = Annotated[
    str, check(re.compile("-?[1-9][0-9]*").fullmatch, "write the numeric id, such as -1001234567890")
]
WebhookSecret = Annotated[
    str, check(re.compile("[A-Za-z0-9_-]{1,256}").fullmatch, "Telegram takes 1 to 256 letters, digits, _ and -")
]


class TelegramSection(PlatformSection):
    api_url: Url = "https://api.telegram.org"
    """The address of the Bot API. Change it only for a proxy or a fake."""
    bot_token: Annotated[Secret, Field(exclude=True)]
    """The token from @BotFather."""
    webhook_secret: Annotated[WebhookSecret | None, Field(exclude=True)] = None
    """A random secret of up to 256 letters, digits, `_` and `-`. Needed unless `polling` is on."""
    polling: bool = False
    """Fetches updates by long polling, which needs no public address."""
    owners: tuple[TelegramId, ...] = ()
    """The user ids of the [owners](access.md)."""
    chats: tuple[TelegramId, ...] = ()
    """The ids of chats that are linked without `threadcrew install`. The bot tells an unlinked chat its id."""
    allow: tuple[Annotated[str, roles(anonymous=ANONYMOUS)], ...] = ()
    """Who may ask besides members: `anonymous`, for those who post in a group's or a channel's name."""

    @property
    def credentials(self) -> Credentials:
        return Credentials(self.bot_token, self.webhook_secret or derived_secret(self.bot_token), self.api_url)

    @property
    def app(self) -> App:
        return super().app.replace(installations=self.chats, dials_out=self.polling)

    @model_validator(mode="after")
    def _can_hear(self) -> Self:
        if not (self.webhook_secret or self.polling):
            raise Mistake("this key is needed. Add it, or `polling: true`", "webhook_secret")
        return self


SECTION = TelegramSection
