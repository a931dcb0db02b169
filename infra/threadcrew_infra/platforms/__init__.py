"""Configuring, setting up and checking the external platforms.

Each has a folder named for its row in `threadcrew.platforms.PLATFORMS`, with `section.py`, `setup.py` and `guide.txt`.
A set-up may import its platform's SDK, so it is imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from threadcrew.domain.messages.message import platform_of
from threadcrew.domain.settings import App, Credentials
from threadcrew_infra.platforms.contract import Setup

if TYPE_CHECKING:
    from threadcrew.deployment import Deployment  # a host reads the configuration, and has no AWS library


def setup_type(platform: str) -> type[Setup]:
    setup: type[Setup] = import_module(f"{__name__}.{platform}.setup").SETUP
    return setup


def setup_of(key: str, app: App, credentials: Credentials) -> Setup:
    return setup_type(platform_of(key))(app, credentials)


def applied_setups(deployment: "Deployment") -> dict[str, Setup]:
    return {key: setup_of(key, app, deployment.credentials(key)) for key, app in deployment.settings.apps.items()}
