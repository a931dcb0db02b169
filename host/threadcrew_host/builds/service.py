"""Runs a host's builds. The heavy modules are imported late, so a host that takes no builds never loads them."""

import asyncio
import logging
from collections import defaultdict

from threadcrew.domain.builds.contracts import Abilities
from threadcrew.wire.messages import Builder, HostedBot, Outcome, Work
from threadcrew_host import processes
from threadcrew_host.builds import capabilities
from threadcrew_host.builds.config import BuilderConfig
from threadcrew_host.builds.folders import BuildFolder, build_folders
from threadcrew_host.home import Home
from threadcrew_host.steps import step_directories
from threadcrew_host.steps.step import Step
from threadcrew_host.trash import clear
from threadcrew_infra.problem import Problem

_CAPABILITIES = {"streaming": 1, "approvals": 1, "cancel": 1, "files": 1}
_NO_SANDBOX = (
    "builds cannot be confined here: {}. The sandbox needs Linux with user namespaces, /dev/net/tun, and the packages "
    "bubblewrap and slirp4netns. To build with less, set `require_sandbox: false` under `builder` in host.yaml"
)

log = logging.getLogger(__name__)


class Builds:
    def __init__(self, home: Home, config: BuilderConfig | None) -> None:
        self._home = home
        self._config = config
        self._abilities: Abilities | None = None
        self._locks: defaultdict[BuildFolder, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def open(self) -> None:
        """Probe this machine's sandbox, browser and toolchains. Raise `Problem` if a required sandbox is missing."""
        if self._config is None:
            return
        from threadcrew_host.builds.capability_survey import cautions, survey

        found = await survey(self._home, self._config, processes.mark_of(self._home, "", ""))
        if found.shortfall and self._config.require_sandbox:
            raise Problem(f"This host does not start, as {_NO_SANDBOX.format(found.shortfall)}.")
        self._abilities = found.abilities
        log.info("Takes builds. %s", capabilities.described(found.abilities))
        for caution in cautions(found, self._config):
            log.warning("%s.", caution)

    def offer(self, busy: int) -> Builder | None:
        if self._config is None or self._abilities is None:
            return None
        return Builder(HostedBot(max(self._config.concurrency - busy, 0), _CAPABILITIES), self._abilities)

    async def run(self, step: Step, work: Work, mark: str) -> Outcome:
        """Run one round, after probing the machine again in case it has changed."""
        if self._config is None:
            return Outcome(error="it no longer takes builds: its host.yaml has no builder")
        from threadcrew_host.builds.capability_survey import survey
        from threadcrew_host.builds.rounds import Round

        assert work.order
        folder = BuildFolder.of(self._home, work.context)
        async with self._locks[folder]:  # a round that was cancelled may still be ending
            found = await survey(self._home, self._config, mark)
            self._abilities = found.abilities
            if lost := capabilities.lost(work.order.contract, found.abilities):
                return Outcome(error=f"it no longer has what the contract promised: {', '.join(lost)}")
            if found.shortfall and self._config.require_sandbox:
                return Outcome(error=_NO_SANDBOX.format(found.shortfall))
            return await Round(step, work, self._config, found.sandbox, folder, mark).run()

    def clear_after(self, context: str) -> None:
        """Delete what a round left behind when the host crashed."""
        folder = BuildFolder.of(self._home, context)
        for left in (folder.scratch, *folder.source.glob(f"{step_directories.PREFIX}*")):
            clear(left)
        folder.remove_copies(self._config.agent_files if self._config else ())

    async def tidy(self) -> None:
        for folder in build_folders(self._home):
            if folder.is_old and not self._locks[folder].locked():
                async with self._locks[folder]:
                    await asyncio.to_thread(folder.retire)
