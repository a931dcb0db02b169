"""What the platforms' sections share. Each section is in its platform's folder, under `threadcrew_infra.platforms`."""

import hashlib
from abc import abstractmethod
from collections.abc import Mapping
from importlib import import_module
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from threadcrew.domain.settings import App, Credentials
from threadcrew_infra.config.fields import Secret, Section

Hidden = Annotated[Secret | None, Field(exclude=True)]


def roles(**by_word: str) -> Any:
    def role(word: str) -> str:
        if (found := by_word.get(word.lower()) or by_word.get(f"{word.lower()}s")) is None:
            raise ValueError(f"write {' or '.join(by_word)}")
        return found

    return AfterValidator(role)


def derived_secret(token: str) -> str:
    """Derives a signing secret from the token, for events that only our own listener signs."""
    return hashlib.sha256(f"threadcrew listener {token}".encode()).hexdigest()


class PlatformSection(Section):
    owners: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()

    @property
    @abstractmethod
    def credentials(self) -> Credentials: ...

    @property
    def app(self) -> App:
        """The app, as far as it is known without asking the platform."""
        return App("", owners=self.owners, allowed=self.allow)

    @property
    def further_apps(self) -> Mapping[str, "PlatformSection"]:
        """The sections of more apps on the same platform, by name."""
        return {}


def section_type(platform: str) -> type[PlatformSection]:
    section: type[PlatformSection] = import_module(f"threadcrew_infra.platforms.{platform}.section").SECTION
    return section
