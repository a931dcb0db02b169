"""What a platform's set-up provides. Only `name` and `identify` are required."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from string import Template
from typing import ClassVar
from urllib.parse import urlsplit

from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms import PLATFORMS
from threadcrew.platforms.contract import RateLimited, Refused
from threadcrew_infra.findings import Finding, ok
from threadcrew_infra.problem import Problem


class Outage(Problem):
    """The platform is unreachable or rate limited just now."""


class Setup(ABC):
    name: ClassVar[str]
    """The platform's key in `PLATFORMS`."""
    identified: ClassVar[tuple[str, ...]] = ("user_id", "installations")
    """The fields of the app that `identify` fills."""
    secret_key: ClassVar[str] = "webhook_secret"
    """The configuration key of the secret that authenticates a webhook."""
    secret_advice: ClassVar[str] = ""
    """What to check after wrong signatures, where a person copies that secret by hand."""
    listens_with: ClassVar[str] = ""
    """The key of the configuration that turns on its listener, `threadcrew_infra.listeners.<name>`, if it has one."""

    def __init__(self, app: App, credentials: Credentials) -> None:
        self.app = app
        self.credentials = credentials

    @property
    def section(self) -> str:
        """The path of this app's section in the configuration."""
        return f"{self.name}.apps.{self.app.name}" if self.app.name else self.name

    @property
    def title(self) -> str:
        return PLATFORMS[self.name].title + (f" ({self.app.name})" if self.app.name else "")

    @classmethod
    def guide(cls, **values: str) -> str:
        """The steps that only a person can take, until the configuration has the platform's section."""
        return cls._text("guide.txt", **values)

    @abstractmethod
    def identify(self) -> App:
        """Ask the platform whose credentials these are, and return the app with that identity filled in."""

    def identified_as(self, known: App) -> App:
        """Return the app with the identity of `known`, without asking the platform."""
        identity = {name: getattr(known, name) for name in self.identified}
        return self.app.replace(**identity)

    def invitation(self, code: str, redirect_url: str) -> str:
        """Return instructions for linking a workspace or chat with a one-use code. Default: refused."""
        raise Problem(f"{self.title} has no install links. Only its section of the configuration links it.")

    def prepare_to_listen(self) -> None:
        """Raises `Problem` if a listener cannot have this app's events."""

    def attach(self, url: str, *, take_over: bool = False) -> str:
        """Register `url` for the platform's events, as far as its API allows. Return what the user must still do."""
        return f"{self.title}: have it post to {', '.join(url + path for path in PLATFORMS[self.name].webhooks)}"

    def detach(self, url: str) -> None:
        """Stops the platform from sending events to `url`. Default: nothing, where only a person can do that."""

    def examine(self, url: str | None, connect: str) -> Iterator[Finding]:
        """Yield the doctor's findings. `url` is None if unknown, and `connect` is the command to suggest as a fix."""
        yield ok(f"{self.section} token", f"the bot {self.identify().user_id}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turns any error into a `Problem`, without the SDK's message, which can hold the token."""
        title, section = PLATFORMS[self.name].title, self.section
        try:
            yield
        except Problem:
            raise
        except RateLimited:
            raise Outage(f"{title} is getting too many calls with this token. Try again in a minute.") from None
        except Refused as refusal:
            raise Problem(f"{section}.bot_token: {title} refused it ({refusal}). Check the token.") from None
        except Exception as error:
            raise Outage(
                f"{section}.api_url: {title} did not answer at {urlsplit(self.credentials.api_url).netloc} "
                f"({type(error).__name__}). Check the address and your network, and try again."
            ) from None

    @classmethod
    def _text(cls, file: str, **values: str) -> str:
        return Template(files(__package__).joinpath(cls.name, file).read_text(encoding="utf-8")).substitute(values)
