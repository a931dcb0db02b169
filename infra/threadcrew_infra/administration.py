"""What the owner's commands can do with a stack, on either engine."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from cryptography.fernet import InvalidToken

from threadcrew.deployment import Deployment
from threadcrew.domain.bots.trials import Trial
from threadcrew.domain.people.installations import Installation
from threadcrew.domain.settings import Settings
from threadcrew.features.hosts.registry import Registry
from threadcrew.log import log
from threadcrew.store import NewerFormat
from threadcrew.store.archive import Archive
from threadcrew_infra.addresses import is_local
from threadcrew_infra.problem import Problem


class LogLine(NamedTuple):
    at: float
    text: str
    function: str = ""
    """On AWS, the logical id of the function that wrote the line."""


class Administration(ABC):
    is_local = True
    """Whether the stack runs on this machine."""
    is_emulated = False
    has_listener = False
    """Whether the stack has a listener on Fargate."""
    log_place: str

    def __init__(self, name: str, deployment: Deployment, url: str, preview_url: str, *, option: str = "") -> None:
        """`option` is the command-line option that selects this stack, such as `--stack prod`."""
        self.name, self.url, self.preview_url, self.option = name, url, preview_url, option
        self.deployment, self.store, self.hosts = deployment, deployment.store, Registry(deployment)

    @property
    def public_url(self) -> str | None:
        """The stack's public URL, or None on loopback: a local stack does not know the tunnel that leads to it."""
        return None if self.is_local and is_local(self.url) else self.url

    def command(self, words: str) -> str:
        """Formats a command for this stack, so that the user can paste it."""
        return f"`{f'threadcrew {words} {self.option}'.strip()}`"

    def unlinked_by(self, settings: Settings) -> list[Installation]:
        """The installations that these settings would end."""
        live = (each for each in self.store.installations.all() if each.is_live(self.deployment.app(each.app)))
        return sorted(
            (each for each in live if not each.belongs_to(settings.apps.get(each.app))), key=lambda each: each.key
        )

    @property
    def own_url(self) -> str:
        """The address that reaches the stack without a proxy in between."""
        return self.url

    @abstractmethod
    def archive(self) -> Archive: ...

    @abstractmethod
    def write_secret(self, name: str, value: str) -> None: ...

    @abstractmethod
    def refresh(self) -> str:
        """Makes the engine reload its settings, and returns a sentence on when they take effect."""

    @abstractmethod
    def try_model(self, name: str) -> Trial:
        """Tests a model from inside the engine, with the engine's keys and network."""

    @abstractmethod
    def logged(self, words: str, since: float) -> Iterator[LogLine]:
        """The log's lines that have these words. On AWS a line can take some seconds to appear."""

    @abstractmethod
    def stuck_conversations(self) -> Iterable[str]:
        """The conversations whose outbox may need another `FlushOutbox`."""

    def retry_events(self) -> Iterable[bool]:
        """Hands in the events that could not be stored, and says of each whether it now is. Only AWS keeps any."""
        return ()

    @abstractmethod
    def logging(self) -> AbstractContextManager[None]:
        """Sends the core's log to the engine's log instead of the terminal while a command runs."""


@contextmanager
def logging_to(*handlers: logging.Handler) -> Iterator[None]:
    logger = logging.getLogger(log.name)
    usual, logger.handlers = logger.handlers, list(handlers)
    try:
        yield
    finally:
        logger.handlers = usual


@contextmanager
def explained() -> Iterator[None]:
    """Turns either engine's storage errors into a message for the user."""
    try:
        yield
    except InvalidToken:
        raise Problem("The platform key has changed since the tokens were stored. Run `threadcrew apply`.") from None
    except NewerFormat:
        raise Problem("A later release of Threadcrew has written this stack's data. Upgrade the command.") from None
