"""Setting up and checking each outside platform."""

from threadcrew.deployment import Deployment
from threadcrew.domain.messages.message import platform_of
from threadcrew.domain.settings import App, Credentials
from threadcrew_infra.platforms.contract import Setup
from threadcrew_infra.platforms.discord import DiscordSetup
from threadcrew_infra.platforms.slack import SlackSetup
from threadcrew_infra.platforms.telegram import TelegramSetup

SETUPS: dict[str, type[Setup]] = {setup.name: setup for setup in (SlackSetup, TelegramSetup, DiscordSetup)}


def setup_of(key: str, app: App, credentials: Credentials) -> Setup:
    return SETUPS[platform_of(key)](app, credentials)


def applied_setups(deployment: Deployment) -> dict[str, Setup]:
    return {key: setup_of(key, app, deployment.credentials(key)) for key, app in deployment.settings.apps.items()}
