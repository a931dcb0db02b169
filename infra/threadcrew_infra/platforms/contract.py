"""What a platform's set-up provides. Only `name` and `identify` are required."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import files
from string import Template
from typing import ClassVar, NamedTuple
from urllib.parse import urlsplit

from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms import PLATFORMS
from threadcrew.platforms.contract import RateLimited, Refused
from threadcrew.platforms.fetched_tokens import NoToken
from threadcrew_infra.findings import Finding, ok
from threadcrew_infra.problem import Problem


class Outage(Problem):
    """The platform is unreachable or rate limited just now."""


class Package(NamedTuple):
    """A file that a person uploads to the platform, to install the app."""

    file_name: str
    content: bytes


class Setup(ABC):
    name: ClassVar[str]
    """The platform's key in `PLATFORMS`."""
    identified: ClassVar[tuple[str, ...]] = ("user_id", "installations")
    """The fields of the app that `identify` fills."""
    credential_keys: ClassVar[Mapping[str, str]] = {"token": "bot_token"}
    """The configuration's key for each field of `Credentials` that has another name there."""
    secret_advice: ClassVar[str] = ""
    """What to check after wrong signatures, where a person copies that secret by hand."""
    reach_advice: ClassVar[str] = ""
    """The advice on what this platform requires before the bot may write to a person's direct chat."""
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

    def package(self, url: str) -> Package | None:
        """The file that `threadcrew connect` writes beside the configuration. Default: none."""
        return None

    def detach(self, url: str) -> None:
        """Stops the platform from sending events to `url`. Default: nothing, where only a person can do that."""

    def examine(self, url: str | None, connect: str) -> Iterator[Finding]:
        """Yield the doctor's findings. `url` is None if unknown, and `connect` is the command to suggest as a fix."""
        yield ok(f"{self.section} token", f"the bot {self.identify().user_id}")

    def _refusal(self, refusal: Refused) -> str:
        """Says which key to check after the platform has refused a call. The last sentence is the remedy."""
        return f"{self.section}.bot_token: {PLATFORMS[self.name].title} refused it ({refusal}). Check the token."

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turns any error into a `Problem`, without the SDK's message, which can hold the token."""
        title, section = PLATFORMS[self.name].title, self.section
        try:
            yield
        except Problem:
            raise
        except Refused as refusal:
            raise Problem(self._refusal(refusal)) from None
        except Exception as error:
            has_no_token = isinstance(error, NoToken)
            if isinstance(error, RateLimited) and not has_no_token:
                raise Outage(f"{title} is getting too many calls with this token. Try again in a minute.") from None
            asked = self.credentials.token_url if has_no_token else self.credentials.api_url
            raise Outage(
                f"{section}.api_url: {title} did not answer at {urlsplit(asked).netloc} "
                f"({type(error).__name__}). Check the address and your network, and try again."
            ) from None

    @classmethod
    def _text(cls, file: str, **values: str) -> str:
        return Template(files(__package__).joinpath(cls.name, file).read_text(encoding="utf-8")).substitute(values)
