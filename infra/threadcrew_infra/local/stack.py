"""Brings a local stack up, and takes it down again."""

import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

from botocore.exceptions import BotoCoreError, ClientError

from threadcrew.accounts import sign_ins
from threadcrew.deployment import Deployment
from threadcrew.domain.accounts import OWNER
from threadcrew.domain.changes import Nudge
from threadcrew.hosts.records import update
from threadcrew.tasks.committing import commit
from threadcrew_infra.administration import Administration
from threadcrew_infra.config import applying
from threadcrew_infra.config.differences import cautions
from threadcrew_infra.config.schema import Config
from threadcrew_infra.listening.supervising import listening, prepare
from threadcrew_infra.local import bedrock, emulators, front, ports
from threadcrew_infra.local.deploying import Deployed, deploy
from threadcrew_infra.local.emulators import STACK, Emulators
from threadcrew_infra.local.template import APPLICATION
from threadcrew_infra.operations import model_checks
from threadcrew_infra.problem import Problem
from threadcrew_infra.state import StateDirectory

# The task function twice, because a step's result can call on it before the call that started the step has ended.
_WARMED = ("ingress", "api", "task", "task", "model", "deliver", "sweeper")


@contextmanager
def local_stack(config: Config, state: StateDirectory, port: int | None) -> Iterator[str]:
    """Yields the stack's URL once it serves."""
    models = bedrock.with_own_credentials(applying.models_of(config))
    with ExitStack() as stack:
        stack.enter_context(state.locked())
        listener, previews = stack.enter_context(ports.for_chat(port)), stack.enter_context(ports.for_previews(state))
        url, preview_url = urls = ports.url_of(listener, ports.HOST), ports.url_of(previews, ports.PREVIEW_HOST)
        wanted = applying.wanted(config, models)  # before the slow part, so that a bad token is told at once
        prepare(wanted.setups.values())
        aws = stack.enter_context(emulators.running(state))
        deployed = deploy(aws, APPLICATION, STACK)
        administration = Administration(aws, STACK, local_urls=urls)
        deployment = administration.deployment
        if unlinked := administration.unlinked_by(wanted.settings):
            print(f"warning: this configuration unlinks {', '.join(unlinked)}.", file=sys.stderr)
        with administration.logging():
            stored = applying.stored(deployment)
            for caution in cautions(stored, wanted):
                print(f"warning: {caution}", file=sys.stderr)
            applying.write(stored, wanted.at(*urls), deployment, administration.write_secret)
            _issue_owner_token(deployment, state)
        _forget_sockets(deployment)
        _warm(aws, deployed, [*_WARMED, *(["hosts"] if deployment.store.hosts() else [])])
        threading.Thread(target=_try_unknown_models, args=[administration], daemon=True).start()
        unsent = deployment.store.overdue(deployment.clock() + 24 * 3600).conversations
        deployment.send(map(Nudge, unsent))
        stack.enter_context(front.serving(listener, previews, aws, deployed))
        stack.enter_context(
            listening(Administration(aws, STACK, local_urls=urls).deployment, url, state.private("listener"))
        )
        state.announce(url=url, preview_url=preview_url, aws=aws.url, step_functions=aws.step_functions_url)
        yield url


def _try_unknown_models(stack: Administration) -> None:
    """Nothing waits for this, since a local model may take a minute to load."""
    with suppress(BotoCoreError, ClientError):  # the stack may be stopped meanwhile
        for name, model in model_checks.unknown_models(stack).items():
            model_checks.try_model(stack, name, model)


def _forget_sockets(deployment: Deployment) -> None:
    """They ended with the last run of the emulator, which had no time to say so."""
    for host in deployment.store.hosts():
        if host.connection:
            update(deployment, host.name, lambda host, _: host.but(connection=None))


def _issue_owner_token(deployment: Deployment, state: StateDirectory) -> None:
    """One that has been revoked never comes back."""
    state.owner_token.touch(mode=0o600)
    if not sign_ins.caller(
        deployment.store, sign_ins.digest(state.owner_token.read_text().strip()), deployment.clock()
    ):
        secret = sign_ins.new_secret()
        state.owner_token.write_text(secret + "\n")
        commit(deployment, lambda transaction: sign_ins.add(transaction, OWNER, secret, "token", "threadcrew up", None))


def _warm(aws: Emulators, deployed: Deployed, names: list[str]) -> None:
    """Starts each function with its sample event. The sweeper's is a real sweep, which resumes interrupted tasks."""
    functions = aws["lambda"]

    def invoke(name: str) -> None:
        event = (APPLICATION / "events" / f"{name}.json").read_bytes()
        reply = functions.invoke(FunctionName=deployed.resources[f"{name.title()}Function"], Payload=event)
        if "FunctionError" in reply:
            raise Problem(f"The {name} function does not start: {reply['Payload'].read().decode()}")

    with ThreadPoolExecutor(len(names)) as threads:
        list(threads.map(invoke, names))
