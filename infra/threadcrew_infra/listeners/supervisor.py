"""Keeps one listener running for each app that dials out, as the configuration changes."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import partial
from importlib import import_module
from pathlib import Path

import httpx2

from threadcrew import loop_thread
from threadcrew.deployment import Deployment
from threadcrew.domain.settings import Credentials
from threadcrew_infra.addresses import is_local
from threadcrew_infra.administration import explained
from threadcrew_infra.listeners.ingress import Ingress
from threadcrew_infra.listeners.tokens import Token, Tokens, stored_tokens
from threadcrew_infra.platforms import applied_setups
from threadcrew_infra.platforms.contract import Setup
from threadcrew_infra.problem import Problem

LOOK_EVERY_S = 1.0
"""How often the settings are checked. They are cached, and read again only after `limits.refresh_s`."""
FIRST_PAUSE_S = 0.5

_LONGEST_PAUSE_S = 100  # Discord resets a token that connects a thousand times in a day
_CLOSE_WITHIN_S = 5

Explained = Callable[[], AbstractContextManager[None]]
"""Turns what an engine raises into a `Problem`."""

log = logging.getLogger(__name__)


def dialling(deployment: Deployment) -> dict[Credentials, Setup]:
    return {setup.credentials: setup for setup in applied_setups(deployment).values() if setup.app.dials_out}


def prepare(setups: Iterable[Setup]) -> None:
    """Raise a `Problem` if some listener could never receive its events."""
    for setup in setups:
        if setup.app.dials_out:
            setup.prepare_to_listen()


def listening(
    deployment: Deployment, url: str, folder: Path, explained: Explained = explained
) -> AbstractContextManager[None]:
    """Runs the listeners in a thread."""
    return loop_thread.running(supervise(deployment, url, folder, explained), "listeners", _CLOSE_WITHIN_S)


async def supervise(
    deployment: Deployment,
    url: str,
    folder: Path,
    explained: Explained = explained,
    read_tokens: Callable[[Deployment, str], dict[str, Token]] = stored_tokens,
) -> None:
    running: dict[Credentials, asyncio.Task[None]] = {}
    trouble = ""
    async with (
        httpx2.AsyncClient(base_url=url, timeout=10, trust_env=not is_local(url)) as http,
        asyncio.TaskGroup() as tasks,
    ):
        while True:
            try:
                with explained():
                    wanted, trouble = await asyncio.to_thread(dialling, deployment), ""
            except Exception as error:
                if trouble != (trouble := _words(error)):
                    log.warning("Going on with the configuration as it was. %s", trouble)
            else:
                for credentials in running.keys() - wanted.keys():
                    running.pop(credentials).cancel()
                for credentials in wanted.keys() - running.keys():
                    setup = wanted[credentials]
                    tokens = partial(read_tokens, deployment, _key_of(setup))
                    running[credentials] = tasks.create_task(_keep_up(setup, Ingress(http), folder, tokens))
            await asyncio.sleep(LOOK_EVERY_S * (10 if trouble else 1))


async def _keep_up(setup: Setup, ingress: Ingress, folder: Path, tokens: Tokens) -> None:
    pause_s = FIRST_PAUSE_S
    while True:
        began = time.monotonic()
        try:
            listener = await asyncio.to_thread(import_module, f"{__package__}.{setup.name}")
            await asyncio.to_thread(setup.prepare_to_listen)
            log.info("Listening to %s.", setup.title)
            await listener.listen(setup, ingress, folder, tokens)
        except Exception as error:
            log.warning("Not listening to %s for now. %s", setup.title, _words(error))
        if time.monotonic() > began + _LONGEST_PAUSE_S:
            pause_s = FIRST_PAUSE_S
        await asyncio.sleep(pause_s)
        pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)


def _key_of(setup: Setup) -> str:
    """The key of a set-up's app in the settings."""
    return f"{setup.name}@{setup.app.name}" if setup.app.name else setup.name


def _words(error: Exception) -> str:
    """Describes an error without an SDK's message, which can hold the token."""
    return str(error) if isinstance(error, Problem) else f"It failed with {type(error).__name__}."
