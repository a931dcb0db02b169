"""The platforms' sections of a configuration."""

import hashlib
import re
from abc import abstractmethod
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from threadcrew.domain.people.person import ANONYMOUS, GUEST, OUTSIDER
from threadcrew.domain.settings import App, Credentials
from threadcrew_infra.config.fields import Mistake, Secret, Section, Url, check

Hidden = Annotated[Secret | None, Field(exclude=True)]
TelegramId = Annotated[
    str, check(re.compile("-?[1-9][0-9]*").fullmatch, "write the numeric id, such as -1001234567890")
]
DiscordId = Annotated[
    str, check(re.compile("[1-9][0-9]*").fullmatch, "write the numeric id, which Developer Mode shows")
]
SlackId = Annotated[
    str,
    AfterValidator(str.upper),
    check(re.compile("[UW][A-Z0-9]+").fullmatch, "write the member id, such as U012AB3CD"),
]


def _roles(**by_word: str) -> Any:
    def role(word: str) -> str:
        if (found := by_word.get(word.lower()) or by_word.get(f"{word.lower()}s")) is None:
            raise ValueError(f"write {' or '.join(by_word)}")
        return found

    return AfterValidator(role)


def _derived(token: str) -> str:
    """Where only our own listener signs events, nobody has to think up a secret for it."""
    return hashlib.sha256(f"threadcrew listener {token}".encode()).hexdigest()


class PlatformSection(Section):
    owners: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()

    @property
    @abstractmethod
    def credentials(self) -> Credentials: ...

    @property
    def app(self) -> App:
        """As far as it is known without asking the platform."""
        return App("", owners=self.owners, allowed=self.allow)


class SlackApp(PlatformSection):
    api_url: Annotated[Url, AfterValidator(lambda url: url.rstrip("/") + "/")] = "https://slack.com/api/"
    signing_secret: Hidden = None
    bot_token: Hidden = None
    app_token: Hidden = None
    client_id: Secret | None = None
    client_secret: Hidden = None
    owners: tuple[SlackId, ...] = ()
    allow: tuple[Annotated[str, _roles(guests=GUEST, outsiders=OUTSIDER)], ...] = ()

    @property
    def credentials(self) -> Credentials:
        secret = self.signing_secret or _derived(self.app_token or "")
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


class TelegramSection(PlatformSection):
    api_url: Url = "https://api.telegram.org"
    bot_token: Annotated[Secret, Field(exclude=True)]
    webhook_secret: Annotated[
        Annotated[
            str, check(re.compile("[A-Za-z0-9_-]{1,256}").fullmatch, "Telegram takes 1 to 256 letters, digits, _ and -")
        ]
        | None,
        Field(exclude=True),
    ] = None
    polling: bool = False
    owners: tuple[TelegramId, ...] = ()
    chats: tuple[TelegramId, ...] = ()
    allow: tuple[Annotated[str, _roles(anonymous=ANONYMOUS)], ...] = ()

    @property
    def credentials(self) -> Credentials:
        return Credentials(self.bot_token, self.webhook_secret or _derived(self.bot_token), self.api_url)

    @property
    def app(self) -> App:
        return super().app.replace(installations=self.chats, dials_out=self.polling)

    @model_validator(mode="after")
    def _can_hear(self) -> Self:
        if not (self.webhook_secret or self.polling):
            raise Mistake("this key is needed. Add it, or `polling: true`", "webhook_secret")
        return self


class DiscordSection(PlatformSection):
    api_url: Annotated[Url, AfterValidator(lambda url: url.rstrip("/"))] = "https://discord.com/api/v10"
    bot_token: Annotated[Secret, Field(exclude=True)]
    owners: tuple[DiscordId, ...] = ()
    guilds: tuple[DiscordId, ...] = ()
    allow: tuple[Annotated[str, _roles(guests=GUEST)], ...] = ()

    @property
    def credentials(self) -> Credentials:
        return Credentials(self.bot_token, api_url=self.api_url)

    @property
    def app(self) -> App:
        return super().app.replace(installations=self.guilds, dials_out=True)
