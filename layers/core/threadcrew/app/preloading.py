"""Imports what a plain answer will need, so that a function can do so while Lambda initialises it.

The settings say which provider or platform that is. If they name several, each is imported when it is first used.
"""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import get_args

from threadcrew.deployment import Deployment
from threadcrew.domain.messages.message import platform_of
from threadcrew.domain.settings import Provider, Settings
from threadcrew.log import log

_MODELS = ("threadcrew.agents.models.client", "genai_prices.data")


def for_models(deployment: Deployment) -> None:
    _load_models(_the_only(deployment, lambda settings: (model.provider for model in settings.chat_models.values())))


def for_every_provider() -> None:
    """Imports for a snapshot, which outlasts any settings, and whose imports nobody waits for."""
    _load_models(get_args(Provider))


def for_posts(deployment: Deployment) -> None:
    for platform in _the_only(deployment, lambda settings: map(platform_of, settings.apps)):
        import_module(f"threadcrew.platforms.{platform}.outbound")


def _the_only(deployment: Deployment, names_in: Callable[[Settings], Iterable[str]]) -> set[str]:
    """Returns no name unless the settings have exactly one. The first request uses this same read of them."""
    try:
        names = set(names_in(deployment.settings))
    except Exception:
        log.exception("settings not preloaded")  # the first request reads them again
        return set()
    return names if len(names) == 1 else set()


def _load_models(providers: Iterable[str]) -> None:
    for module in (*_MODELS, *(f"pydantic_ai.models.{provider}" for provider in providers)):
        import_module(module)
