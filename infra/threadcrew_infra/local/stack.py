"""Brings a stack on this machine up, and takes it down again."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Protocol

from threadcrew.domain.settings import App
from threadcrew_infra.administration import Administration
from threadcrew_infra.cloud import event_sources
from threadcrew_infra.config import storage
from threadcrew_infra.config.differences import cautions
from threadcrew_infra.config.moved_chats import with_original_chat_ids
from threadcrew_infra.config.reader import EXAMPLE, read_config
from threadcrew_infra.config.schema import Config
from threadcrew_infra.config.stdio import refuse_on_aws
from threadcrew_infra.emulated.loopback import refuse_outside_services
from threadcrew_infra.listeners.supervisor import listening, prepare
from threadcrew_infra.local import owner_token, ports
from threadcrew_infra.operations import model_checks
from threadcrew_infra.platforms import setup_of
from threadcrew_infra.platforms.contract import Outage, Setup
from threadcrew_infra.progress import working
from threadcrew_infra.state import StateDirectory

_TRIALS_TAKE_S = 4
"""How long start-up waits for new models' trials, which enable streaming. Slower ones finish in the background."""


class Engine(Protocol):
    def opened(self) -> AbstractContextManager[Administration]: ...

    def serving(self) -> AbstractContextManager[dict[str, str]]: ...


@contextmanager
def local_stack(
    config: Config | None, state: StateDirectory, where: ports.Where, confirm: Callable[[str], None], *, emulated: bool
) -> Iterator[Administration]:
    """Runs a stack, and yields once it serves. With no configuration, the stored one or the example is used."""
    if config and emulated:
        refuse_on_aws(config.settings.mcp)
        refuse_outside_services(config)
    with ExitStack() as running:
        running.enter_context(state.locked(emulated=emulated))
        sites = running.enter_context(ports.opened(where, state))
        engine = _engine(state, sites, emulated=emulated)
        with working("Opening the stack"):
            stack = running.enter_context(engine.opened())
        if config or not stack.store.settings().url:
            _configure(stack, config or read_config(EXAMPLE, os.environ), confirm)
        else:
            print("There is no threadcrew.yaml here, so the stored configuration stays.", file=sys.stderr)
            storage.move(stack.deployment, stack.url, stack.preview_url)
        owner_token.ensure(stack.deployment, state)
        with working("Starting"):
            addresses = running.enter_context(engine.serving())
            trials = threading.Thread(target=_try_unknown_models, args=[stack], daemon=True)
            trials.start()
            trials.join(_TRIALS_TAKE_S)
        running.enter_context(listening(stack.deployment, sites.own_url, state.private("listener")))
        state.announce(url=sites.own_url, public_url=stack.url, preview_url=stack.preview_url, **addresses)
        yield stack


def _engine(state: StateDirectory, sites: ports.Sites, *, emulated: bool) -> Engine:
    if emulated:
        from threadcrew_infra.emulated.stack import Emulated

        return Emulated(state, sites)
    from threadcrew_infra.local.embedded import Embedded

    return Embedded(state, sites)


def _configure(stack: Administration, config: Config, confirm: Callable[[str], None]) -> None:
    stored, apps = storage.stored(stack.deployment), stack.deployment.settings.apps

    def identify(key: str, setup: Setup) -> App:
        """Asks a platform for our ids. In an outage the stored ones are used, so that the stack still starts."""
        try:
            prepare([setup := setup_of(key, setup.identify(), setup.credentials)])
        except Outage as outage:
            if stored.credentials.get(key) != setup.credentials:
                raise
            print(f"warning: {outage}", file=sys.stderr)
            return setup.identified_as(apps[key])
        return setup.app

    wanted = with_original_chat_ids(storage.wanted(config, identify), stack.store)
    if unlinked := stack.unlinked_by(wanted.settings):
        print(f"This configuration unlinks {', '.join(each.key for each in unlinked)}.", file=sys.stderr)
        confirm("Start with it?")
    for caution in cautions(stored, wanted):
        print(f"warning: {caution}", file=sys.stderr)
    with working("Applying the configuration"):
        storage.write(stored, wanted.at(stack.url, stack.preview_url), stack.deployment, stack.write_secret)
    event_sources.warn_of_no_events(stack)


def _try_unknown_models(stack: Administration) -> None:
    with suppress(Exception):  # the stack may be stopped meanwhile, and `doctor` says what else is wrong
        for name, model in model_checks.unknown_models(stack).items():
            model_checks.try_model(stack, name, model)
