"""Deploys the template on the emulators, and serves it."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from threadcrew.app.restart import resume
from threadcrew_infra.application import APPLICATION
from threadcrew_infra.cloud.account import explained
from threadcrew_infra.cloud.administration import AwsAdministration
from threadcrew_infra.emulated import emulators, front
from threadcrew_infra.emulated.deployer import deploy
from threadcrew_infra.local.ports import Sites
from threadcrew_infra.problem import Problem
from threadcrew_infra.state import StateDirectory

# The task function is warmed twice: a step's result can invoke it before the call that started the step has ended.
_WARMED = ("ingress", "api", "task", "task", "model", "deliver", "sweeper")


class Emulated:
    def __init__(self, state: StateDirectory, sites: Sites) -> None:
        self._state, self._sites = state, sites

    @contextmanager
    def opened(self) -> Iterator[AwsAdministration]:
        with explained(is_local=True), emulators.running(self._state) as self._aws:
            self._deployed = deploy(self._aws, APPLICATION, emulators.STACK)
            urls, option = self._sites.urls, self._state.option
            self._stack = AwsAdministration(self._aws, emulators.STACK, local_urls=urls, option=option)
            with self._stack.logging():
                yield self._stack

    @contextmanager
    def serving(self) -> Iterator[dict[str, str]]:
        """Serves the stack, and yields the addresses by which commands reach it."""
        resume(self._stack.deployment)
        self._warm([*_WARMED, *(["hosts"] if self._stack.store.hosts.all() else [])])
        with front.serving(self._sites.chat[0], self._sites.previews[0], self._aws, self._deployed):
            yield {"aws": self._aws.url, "step_functions": self._aws.step_functions_url}

    def _warm(self, names: list[str]) -> None:
        """Starts each function with its sample event."""
        functions = self._aws["lambda"]

        def invoke(name: str) -> None:
            event = (APPLICATION / "events" / f"{name}.json").read_bytes()
            reply = functions.invoke(FunctionName=self._deployed.resources[f"{name.title()}Function"], Payload=event)
            if "FunctionError" in reply:
                raise Problem(f"The {name} function does not start: {reply['Payload'].read().decode()}")

        with ThreadPoolExecutor(len(names)) as threads:
            list(threads.map(invoke, names))
