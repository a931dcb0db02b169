"""The tokens with which a listener can read an app's installations."""

from collections.abc import Callable
from typing import NamedTuple

from threadcrew.deployment import Deployment
from threadcrew.domain.settings import Credentials


class Token(NamedTuple):
    credentials: Credentials
    linked_at: float = 0
    """Nothing that was said before this time is for us."""


Tokens = Callable[[], dict[str, Token]]
"""Reads an app's tokens afresh, by installation: one that rotates may have been renewed."""


def stored_tokens(deployment: Deployment, app: str) -> dict[str, Token]:
    installations = deployment.store.installations.all()
    live = (each for each in installations if each.app == app and each.is_live(deployment.app(app)))
    return {each.id: Token(deployment.credentials(app, each), each.linked_at) for each in live}


def configured_tokens(deployment: Deployment, app: str) -> dict[str, Token]:
    """Reads an app's tokens for a listener whose role can read only the settings."""
    return dict.fromkeys(deployment.settings.apps[app].installations, Token(deployment.credentials(app)))
